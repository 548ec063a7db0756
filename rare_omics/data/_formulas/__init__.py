"""Model formulas, and their design matrices."""
