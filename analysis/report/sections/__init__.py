"""The report's sections. Each turns a part of the findings into blocks."""
