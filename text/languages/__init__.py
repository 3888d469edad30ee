"""One module per language, named by its code, each with a `PROFILE`."""
