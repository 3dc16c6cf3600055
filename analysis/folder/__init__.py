"""The study folder: what the site exports, what `analyze` reads, and what it writes."""
