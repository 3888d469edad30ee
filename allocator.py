"""What glibc's allocator does with freed memory. On other systems these do nothing."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """From now on reuse freed pages, which spares faulting them in again."""
    if _GLIBC:
        for option in _M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD:
            _GLIBC.mallopt(option, 1 << 30)


def return_freed_memory() -> None:
    """Give freed pages to the system. Each thread would otherwise keep its own."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
