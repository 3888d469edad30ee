"""XML files, within limits."""

import io
from pathlib import Path
from xml.etree import ElementTree

from targman.errors import UserError
from targman.files import read_bytes

MAX_DEPTH = 100


def read_xml(path: Path) -> ElementTree.Element:
    """The root element. Outside entities are never fetched, and expat refuses entity bombs."""
    depth = 0
    try:
        events = ElementTree.iterparse(io.BytesIO(read_bytes(path).lstrip()), ("start", "end"))
        for event, element in events:
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH:
                raise UserError(f"{path}: elements nest past the limit of {MAX_DEPTH}; flatten it")
            root: ElementTree.Element = element
    except ElementTree.ParseError as error:
        cause = str(error).partition(": line")[0]
        raise UserError(
            f"{path}, line {error.position[0]}: not well-formed XML ({cause}); export it again"
        ) from None
    except (LookupError, ValueError) as error:
        raise UserError(f"{path}, line 1: {error}; save the file as UTF-8") from None
    return root
