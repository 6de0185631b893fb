"""Telling a printed copy detection pattern from a copy of it."""
