"""A study folder as a closed study, which is analysed as the folder would be."""
