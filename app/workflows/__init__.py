"""What a user can do, written once for the window, the command line and scripts."""
