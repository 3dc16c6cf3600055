"""The science: tables in, results out. Nothing here touches Django or a file."""
