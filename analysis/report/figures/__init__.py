"""The report's figures, each drawn once and saved as SVG."""
