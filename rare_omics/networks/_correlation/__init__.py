"""Correlations between genes, and the networks drawn from them."""
