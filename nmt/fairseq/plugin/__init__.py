"""What runs inside fairseq's environment: Python 3.10, with no targman to import.

fairseq's programs load this folder through `--user-dir`.
"""

from . import checkpoints, task

__all__ = ["checkpoints", "task"]
