"""Network-based stratification."""
