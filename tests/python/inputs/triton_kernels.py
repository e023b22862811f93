"""Compiles Triton kernels for the capabilities that are given, and prints PTX."""

import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def clamp(value):
    if value > 9:
        return 9
    return value


@triton.jit
def scale(values, n):
    if n > 3:
        return values
    else:
        return values * 2


@triton.jit(noinline=True)
def store_one(pointer):
    tl.store(pointer, 1.0)


@triton.jit
def larger(a, b):
    if a > b:
        return a
    return b


@triton.heuristics({"MODE": lambda arguments: 1})
@triton.jit
def branches(x, n, MODE: tl.constexpr = 1):
    """A docstring is not a statement."""
    if tl.program_id(0) >= n:
        return
    if MODE == 0:
        step = 1  # not compiled
    elif MODE == 1:
        step = 2
    else:
        step = 3  # not compiled
    if n > 5:
        factor = 1
    elif n > 2:
        factor = 2
    else:
        factor = 3
    values = tl.load(x + tl.arange(0, 256))
    for i in range(n):
        values += i
    values = scale(values, n) + clamp(n)
    for j in tl.static_range(3):
        values += j
    while n > 0:
        n -= step
    store_one(x)
    values += tl.reduce(values, 0, larger) + tl.associative_scan(values, 0, larger)
    tl.store(x + tl.arange(0, 256), values * factor)


@triton.jit
def matmul(x, n):
    offsets = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    total = tl.zeros((64, 64), tl.float32)
    for k in tl.range(n, num_stages=3):
        a = tl.load(x + k * 4096 + offsets).to(tl.float16)
        total = tl.dot(a, a, total)
    tl.store(x + offsets, total)


@triton.jit
def persistent(x, n):
    halves = x.to(tl.pointer_type(tl.float16))
    tiles = tl.make_tensor_descriptor(halves, [n, n], [n, 1], [128, 64])
    for tile in tl.range(n, flatten=True, warp_specialize=True):
        total = tl.zeros((128, 128), tl.float32)
        for k in range(n):
            a = tiles.load([tile * 128, k * 64])
            b = tiles.load([0, k * 64])
            total = tl.dot(a, b.T, total)
        tl.store(x + tile * 128 + tl.arange(0, 128), tl.sum(total, 1))


@triton.jit
def never_called(x):
    tl.store(x, 0.0)  # not compiled


@triton.jit
def edited(x, n):
    tl.store(x, 0.0)  # not compiled


edited._unsafe_update_src(edited.src.replace("    tl.", "    n += 1\n    tl."))


def ptx(kernel, capability=90, **options):
    signature, constants = {"x": "*fp32", "n": "i32"}, {}
    if "MODE" in kernel.arg_names:
        signature["MODE"], constants["MODE"] = "constexpr", 1
    aligned = {(index,): [["tt.divisibility", 16]] for index in (0, 1)}
    source = ASTSource(kernel, signature, constants, aligned)
    return triton.compile(source, GPUTarget("cuda", capability, 32), options).asm["ptx"]


if __name__ == "__main__":
    for capability in sys.argv[1:]:
        for kernel in branches.fn, matmul, persistent, edited:
            print(ptx(kernel, int(capability)))
