"""English."""

from targman.text.profile import Profile

PROFILE = Profile(
    "en", "English", "Latn", "ltr", apostrophe="after", prefixes=(), suffixes=(), tesseract="eng"
)
