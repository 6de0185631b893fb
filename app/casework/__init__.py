"""The case folder, its audit trail and report, and the wording of findings."""
