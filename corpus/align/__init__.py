"""Verses of two texts put side by side: by ref first, and then checked against the words."""
