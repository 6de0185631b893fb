"""Choosing a rig, watching through it and trying its devices."""
