"""Launches Triton's cubins through the driver, since Triton needs PyTorch for that."""

import ctypes
import os

import pytest
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton_kernels import steps

DRIVER = ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: object) -> None:
    assert getattr(DRIVER, name)(*arguments) == 0, name


# Two programs clamp 0 to 15 to a sum of 15, and 6 trips add a step to 16 values.
@pytest.mark.parametrize(("step", "warps"), [(2, 4), (1, 2)])
def test_steps(step: int, warps: int) -> None:
    signature = {"out": "*i32", "DOUBLE": "constexpr", "NEVER": "constexpr"}
    compiled = triton.compile(
        ASTSource(steps, signature, {"DOUBLE": step == 2, "NEVER": False}),
        target=GPUTarget("cuda", int(os.environ["ARCHITECTURE"]), 32),
        options={"num_warps": warps},
    )
    context, module, kernel, out, scratch = (ctypes.c_void_p() for _ in range(5))
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", ctypes.byref(module), compiled.asm["cubin"])
    call("cuModuleGetFunction", ctypes.byref(kernel), module, b"steps")
    values = (ctypes.c_int * 64)()
    size = ctypes.c_size_t(ctypes.sizeof(values))
    call("cuMemAlloc_v2", ctypes.byref(out), size)
    pointers = (ctypes.c_void_p * 3)(*map(ctypes.addressof, [out, scratch, scratch]))
    call("cuLaunchKernel", kernel, 4, 1, 1, 32 * warps, 1, 1, 0, None, pointers, None)
    call("cuMemcpyDtoH_v2", values, out, size)
    assert sum(values) == 2 * 15 + 6 * 16 * step
