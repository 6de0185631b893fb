"""Calibrating a rig, and checking the calibration."""
