"""Makes the line counts of Triton and Numba kernels exact.

A compiler's line table cannot say how often a Python statement ran, because
statements are folded, moved and predicated. So each statement of a GPU function
gets a *marker*: inline PTX that does nothing, and that no optimizer may touch.
Warpheat counts the threads that pass each marker, and the function's *outline*
tells it which lines and branches those counts belong to.
"""

import os
import sys

# `warpheat cover` copies this package to FOLDER/python/warpheat_kernels.
PYTHON_FOLDER = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
FOLDER = os.path.dirname(PYTHON_FOLDER)
MARKER_PREFIX = "warpheat_ran_"

_printed: set[str] = set()


def marker(outline_id: str, statements: int, index: int, threads: int) -> str:
    """Returns a marker's PTX. One run of the statement takes `threads` threads."""
    name = f"{MARKER_PREFIX}{outline_id}_{statements}_{index}_{threads}"
    return f"{{ .reg .b32 {name}; }}"


def warn(consequence: str, error: Exception) -> None:
    """Prints a failure once and on one line, since the program must go on."""
    cause = " ".join(str(error).split())
    message = f"warpheat: {consequence}: {type(error).__name__}: {cause}"
    if message not in _printed:
        _printed.add(message)
        print(message, file=sys.stderr)
