"""The command line and the result check that all the workloads share."""

import argparse
import sys
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike


def wants_other_input(description: str | None) -> bool:
    """Parse the command line, and return whether it selects the second input."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--other", action="store_true", help="use the second input")
    return bool(parser.parse_args().other)


def blocks_for(size: int, threads: int) -> int:
    """Return how many blocks of `threads` threads cover `size` elements."""
    return (size + threads - 1) // threads


def check(tolerance: float, **results: tuple[ArrayLike, ArrayLike]) -> None:
    """Compare each (actual, expected) pair, and exit with 1 if one is wrong.

    An error is measured relative to the pair's largest expected magnitude.
    """
    script = Path(sys.argv[0]).stem
    largest = 0.0
    for name, (actual, expected) in results.items():
        difference = np.abs(np.subtract(actual, expected)).max()
        error = float(difference / np.abs(expected).max())
        if np.isnan(error) or error > tolerance:
            sys.exit(f"{script}: FAIL, error {error:.1e} in {name} exceeds {tolerance}")
        largest = max(largest, error)
    print(f"{script}: ok, error {largest:.1e}")
