"""Moses' file formats, and the engine that drives the real toolkit."""
