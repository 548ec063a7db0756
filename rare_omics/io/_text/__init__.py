"""From files to cells, numbers and dates."""
