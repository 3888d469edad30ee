"""Files to verses to aligned pairs."""
