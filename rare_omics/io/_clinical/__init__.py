"""Readers of clinical sheets and survival."""
