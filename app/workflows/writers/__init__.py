"""Galleries of known writing, and asking them who wrote something."""
