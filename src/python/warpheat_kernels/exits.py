"""Saves the device's counts before `os._exit`, which runs no exit handler.

That is how the forked workers of `multiprocessing` end.
"""

import os

_exit = os._exit


def save_counts() -> None:
    # This is slow to import, and most processes never get here.
    import ctypes

    ctypes.CDLL(None).warpheat_save_counts()


def exit_after_saving(status: int) -> None:
    try:
        save_counts()
    finally:
        _exit(status)


os._exit = exit_after_saving  # type: ignore[assignment]
