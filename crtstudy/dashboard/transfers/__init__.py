"""Studies and their labels on the way out of the site, and into it."""
