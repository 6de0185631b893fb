"""Counting inks, comparing entries and pages by their ink, and choosing bands."""

from inkprism.app.workflows.inks.count import examine_inks, export_inks

__all__ = ["examine_inks", "export_inks"]
