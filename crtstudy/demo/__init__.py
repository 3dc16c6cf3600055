"""Drawn pictures and a simulated crowd."""

DEMO_USER = "demo"
