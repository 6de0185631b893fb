"""What users meet: the command line, the window, and the workflows behind both."""
