"""Taking subtypes to another cohort."""
