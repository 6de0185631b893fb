"""What every part shares: the cube, regions, colour, errors and progress."""
