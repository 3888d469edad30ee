"""Numba's decorators for kernels that allocate, with the functions' types kept."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile once, and run without the GIL."""
    return cast(F, njit(cache=True, nogil=True)(function))


def inlined(function: F) -> F:
    """A part of a kernel's innermost loop."""
    return cast(F, njit(inline="always")(function))
