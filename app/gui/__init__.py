"""The window: one viewer, one panel per task, background jobs."""
