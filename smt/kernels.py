"""How the engine's functions are compiled by Numba, and the types that they share.

Kernels write `field + 0` to widen a stored integer to 64 bits, so that each function that they
call is compiled for one signature only.
"""

import os
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of a structured array, whose fields kernels use by name
Key: TypeAlias = Any  # a uint64 hash

F = TypeVar("F", bound=Callable[..., Any])

# Without Numba's reference counts (`_nrt`), passing tuples of arrays costs nothing and threads
# do not contend. In return a kernel cannot allocate: Python hands it every buffer.
_OPTIONS = {
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc", "contract", "nsz"},
}


def kernel(function: F) -> F:
    """Compile a function that Python calls, and keep its machine code on disk."""
    # Numba notices edits to the function's own file only. With the stamp in its name, it also
    # notices edits to the files that it calls into, and a change of bounds checking.
    checks = os.environ.get("NUMBA_BOUNDSCHECK", "0")
    function.__qualname__ += f"_{_stamp(function.__module__):x}_{checks}"
    return cast(F, numba.njit(cache=True, **_OPTIONS)(function))


def inner(function: F) -> F:
    """Compile a function that only kernels call, into its callers."""
    return cast(F, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def view(function: F) -> F:
    """As `inner`, for a function that returns part of an array, which only a pasted one can."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


@cache
def _stamp(name: str) -> int:
    """A checksum of a module's source and of the engine modules that it imports names from."""
    module = sys.modules[name]
    homes = {getattr(value, "__module__", None) or "" for value in vars(module).values()}
    imported = sorted(home for home in homes - {name} if home.startswith(__package__ or ""))
    source = Path(module.__file__ or "").read_bytes()
    return zlib.crc32(source + repr([_stamp(home) for home in imported]).encode())
