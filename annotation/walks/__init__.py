"""vTelos studies, in which people walk down a hierarchy for each object (choice C2)."""
