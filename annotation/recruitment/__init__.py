"""Participants, their claims and their answers."""
