"""Studies, their slots and their label sets."""
