"""The demonstration, and simulated material to try the tasks on."""
