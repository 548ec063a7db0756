"""Gene sets, expression and outcomes, matched to each other."""
