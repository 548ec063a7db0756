"""The test for subtypes, which all the methods share."""
