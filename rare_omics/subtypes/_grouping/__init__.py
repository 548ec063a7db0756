"""The search for groups that have markers of their own."""
