"""Generating, enrolling and checking printed codes."""
