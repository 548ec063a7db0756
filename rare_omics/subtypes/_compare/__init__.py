"""The subtyping methods side by side."""
