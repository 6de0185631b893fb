"""The one viewer that every task shares."""
