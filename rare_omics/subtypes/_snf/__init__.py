"""Similarity network fusion."""
