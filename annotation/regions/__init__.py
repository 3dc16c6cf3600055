"""Where the objects are in a dataset's images (vTelos, choice C1)."""
