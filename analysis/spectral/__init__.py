"""Maps that bring out spectral differences, and unmixing of obliterated writing."""
