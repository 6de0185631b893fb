"""One panel per task. A module here that defines ``PANEL`` gets a tab in the window."""
