"""Maps that help an examiner to see differences by eye."""
