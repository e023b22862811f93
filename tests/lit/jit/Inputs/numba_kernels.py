"""Runs the algorithm of steps.cu with Numba, in one block of 64 threads."""

import numpy as np
from numba import cuda


@cuda.jit(device=True)
def halve(value):  # runs 32
    return value // 2  # runs 32


@cuda.jit(cache=True)
def steps(out):  # runs 64
    me = cuda.grid(1)  # runs 64
    total = 1  # runs 64
    if me % 2 == 0:  # runs 64
        total = halve(me)  # runs 32
    for _ in range(me % 4):  # runs 160
        total += 2  # runs 96
    if me > 100:  # runs 64
        total = -1  # runs 0
    out[me] = total  # runs 64


@cuda.jit
def never_called(out):  # runs 0
    out[0] = 1  # runs 0


results = cuda.device_array(64, np.int32)
steps[1, 64](results)
print(f"sum={results.copy_to_host().sum()}")
