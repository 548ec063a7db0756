"""iSubGen."""
