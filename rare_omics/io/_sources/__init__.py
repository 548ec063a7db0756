"""The formats of particular repositories and libraries."""
