"""The `fairseq` engine, which runs the real fairseq in an environment of its own."""
