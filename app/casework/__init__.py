"""The case folder, its audit trail and its report. It stores and prints plain data."""
