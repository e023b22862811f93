"""Triton kernels whose lines run as often as their comments say.

`steps` runs as 4 programs with DOUBLE and 128 threads, and as 4 without it and
with 64. Programs 0 to 3 make 0 to 3 trips, so the loop's body runs 2 * 6 times.
"""

import triton
import triton.language as tl


@triton.jit
def clamp(x, limit):  # runs 4
    return tl.minimum(x, limit)  # runs 4


@triton.jit
def steps(out, DOUBLE: tl.constexpr, NEVER: tl.constexpr):  # runs 8
    me = tl.program_id(0)  # runs 8
    offsets = tl.arange(0, 16)  # runs 8
    unused = 3  # noqa: F841  # runs 8
    if me % 2 == 0:  # runs 8
        values = clamp(offsets, 1)  # runs 4
    else:
        values = offsets * 0  # runs 4
    step = 1  # runs 8
    if DOUBLE:  # runs 8
        step = 2  # runs 4
    if NEVER:  # runs 8
        step = 3  # runs 0
    for _ in range(me):  # runs 20
        values += step  # runs 12
    if me > 100:  # runs 8
        values += 1  # runs 0
    tl.store(out + me * 16 + offsets, values)  # runs 8


@triton.jit
def never_called(out):  # runs 0
    tl.store(out, 1)  # runs 0
