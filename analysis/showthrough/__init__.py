"""Separating the two sides of a sheet."""
