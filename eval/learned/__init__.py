"""Metrics that run a neural model: BERTScore, COMET and BLEURT."""
