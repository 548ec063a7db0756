"""Analyses of unrelated cases and controls."""
