"""What is on the page: paper and writing. The other analyses build on it."""
