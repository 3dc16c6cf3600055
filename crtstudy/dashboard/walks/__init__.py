"""Designing a walk study, and settling and exporting its result."""
