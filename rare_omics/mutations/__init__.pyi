from .inputs import as_table as as_table
