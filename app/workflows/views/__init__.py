"""Keeping and exporting what is seen."""
