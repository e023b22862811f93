"""Compiles kernels with real Numba, which needs no GPU."""

from conftest import Cover


def test_each_compiled_statement_has_a_marker(cover: Cover) -> None:
    cover.check_markers(cover.python("numba_kernels.py"), threads=1)
    outlines = cover.outlines()
    kernels = {name for name in outlines if outlines[name]["isKernel"]}
    assert kernels == {"make.<locals>.kernel", "never_called"}
    assert set(outlines) - kernels == {"clamp", "double", "shared_with_cpu"}


def test_the_simulator_is_left_alone(cover: Cover) -> None:
    cover.python("-c", "from numba import cuda", NUMBA_ENABLE_CUDASIM="1")
    assert cover.outlines() == {}
