"""Describing subtypes."""
