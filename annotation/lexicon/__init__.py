"""WordNet and the spelling dictionary."""
