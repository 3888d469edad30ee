"""Neural engines."""
