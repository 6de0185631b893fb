"""What all examinations share: their declaration, results, provenance, cases, batches and the session."""
