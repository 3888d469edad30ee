"""targman turns a few thousand verses of an ancient language into a tested translator."""

from typing import TYPE_CHECKING, Any

from targman.errors import UserError

if TYPE_CHECKING:
    from targman.experiment.translator import Translator

__all__ = ["Translator", "UserError", "__version__"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    # Imported on use, so that `targman --help` loads nothing but click.
    if name == "Translator":
        from targman.experiment.translator import Translator

        return Translator
    raise AttributeError(f"module 'targman' has no attribute {name!r}")
