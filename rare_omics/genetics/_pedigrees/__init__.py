"""Reading, checking and drawing pedigrees."""
