"""From a cohort and labels to the arrays that the methods use."""
