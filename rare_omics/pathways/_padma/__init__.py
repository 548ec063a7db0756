"""Pathway deviation scores from multiple factor analysis."""
