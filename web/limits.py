"""What the server accepts. Past a size it refuses, and past a load it answers "busy"."""

from starlette.exceptions import HTTPException

MAX_CHARACTERS = 100_000  # of all the texts in one request
MAX_TEXTS = 5_000
MAX_ALTERNATIVES = 10
MAX_BODY_BYTES = 2 << 20  # room for MAX_CHARACTERS in any escaping
MAX_FILE_BYTES = 64 << 20  # of a document that the page opens or exports
MAX_SEGMENTS = 100_000
BODY_SECONDS = 30  # of silence while a body arrives

MAX_OPEN_REQUESTS = 256
MAX_OPEN_FILES = 2
MAX_WAITING_CHARACTERS = 500_000  # for each model


def busy() -> HTTPException:
    """The answer when there is no room, with the status that LibreTranslate's clients know."""
    return HTTPException(429, "Slowdown: the server is busy; try again", {"Retry-After": "1"})
