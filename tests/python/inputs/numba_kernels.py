"""Compiles Numba kernels, and prints their PTX."""

import pickle
import types

import numba
from numba import cuda, float32, int32

SIZE = 8


@cuda.jit(device=True)
def clamp(value):
    if value > 9:
        return 9
    return value


@cuda.jit(device=True, inline="always")
def double(value):
    return 2 * value


@numba.njit
def shared_with_cpu(value, offset=None):
    if offset is None:
        return value
    return value + offset  # not compiled


def make(step):
    @cuda.jit(cache=True)
    def kernel(x, n):
        """A docstring is not a statement."""
        size = 4
        local = cuda.local.array(size, float32)
        tile = cuda.shared.array((SIZE, size), float32)

        def inner(value):
            return value + step

        i = cuda.grid(1)
        if i >= n:
            return
        elif i > 5:
            factor = 1
        else:
            factor = 2
        for k in range(n):
            if x[k] < 0:
                break
            local[k % size] = clamp(k) + double(k) + inner(k)
        while True:
            n -= step
            if n < 0:
                break
        tile[i, 0] = local[i] * factor
        cuda.syncthreads()
        x[i] = shared_with_cpu(tile[n, 0], None)

    return kernel


@cuda.jit
def never_called(x):
    x[0] = 0  # not compiled


if __name__ == "__main__":
    # Compiling a device function asks the GPU for nothing but its capability.
    device = types.SimpleNamespace(compute_capability=(9, 0))
    cuda.dispatcher.get_current_device = lambda: device
    kernel = make(2)
    assert clamp.py_func(12) == numba.njit(clamp.py_func)(12) == 9
    assert b"warpheat" not in pickle.dumps(kernel)
    kernel = pickle.loads(pickle.dumps(kernel))
    print(cuda.compile_ptx(kernel.py_func, (float32[:], int32), cc=(9, 0))[0])
