"""The recommended way to find subtypes."""
