"""Runs steps.cu as a RawKernel. The kernels of `zeros` and `sum` are CuPy's own."""

from pathlib import Path

import cupy

INPUTS = Path(__file__).parent
source = (INPUTS / "steps.cu").read_text()
source = source.replace('#include "halve.cu"', (INPUTS / "halve.cu").read_text())
out = cupy.zeros(64, cupy.int32)
cupy.RawKernel(source, "steps")((1,), (64,), (out,))
print(f"sum={(out * 1).sum()}")
