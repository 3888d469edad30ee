"""Mistakes that the user can mend. The command line prints them as one line."""

import importlib.util


class UserError(Exception):
    """Bad input or a missing tool. The message names the file, the line and the mend."""


def require(module: str, extra: str, purpose: str) -> None:
    """Stop with the install command unless the optional top-level `module` is installed."""
    if importlib.util.find_spec(module) is None:
        raise UserError(
            f'{purpose} needs {module}: in the targman checkout, run pip install ".[{extra}]"'
        )
