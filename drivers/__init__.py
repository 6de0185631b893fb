"""Tunable filters, cameras, and the sweep that drives them."""
