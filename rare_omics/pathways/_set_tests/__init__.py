"""Tests and scores of gene sets."""
