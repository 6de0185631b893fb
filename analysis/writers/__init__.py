"""Comparing handwriting."""
