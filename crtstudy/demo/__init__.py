"""Drawn pictures and a simulated crowd."""
