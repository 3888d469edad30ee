"""French."""

from targman.text.profile import Profile

PROFILE = Profile(
    "fr", "French", "Latn", "ltr", apostrophe="before", prefixes=(), suffixes=(), tesseract="fra"
)
