"""Labelled images and their import."""
