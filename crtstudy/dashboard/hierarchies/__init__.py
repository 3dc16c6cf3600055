"""The classificationist's pages."""
