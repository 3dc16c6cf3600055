"""Locating objects: the study, the import, and the review."""
