"""Analyses of families."""
