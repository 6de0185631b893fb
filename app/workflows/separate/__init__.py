"""Removing show-through."""
