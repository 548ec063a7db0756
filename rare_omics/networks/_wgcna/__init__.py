"""Weighted gene co-expression network analysis."""
