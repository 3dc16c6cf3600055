"""Hierarchies of concepts. The analysis imports `tree` and `walk`, so nothing is imported here."""
