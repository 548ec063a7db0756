"""Consensus clustering."""
