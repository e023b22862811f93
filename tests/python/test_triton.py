"""Compiles kernels with real Triton, which needs no GPU."""

import re
from collections import Counter

from conftest import Cover


def test_each_compiled_statement_has_a_marker(cover: Cover) -> None:
    ptx = cover.python("triton_kernels.py", "90")
    # A program instance has 4 warps by default, and so 128 threads.
    cover.check_markers(ptx, threads=128)
    outlines = cover.outlines()
    assert outlines["never_called"]["isKernel"]
    assert not outlines["store_one"]["isKernel"]
    assert [name for name in outlines if outlines[name]["leftOut"]] == ["edited"]
    # Pipelining would have made copies of the statements in these loops.
    for name in "matmul", "persistent":
        copies = Counter(re.findall(rf"ran_{outlines[name]['id']}\w+", ptx))
        assert set(copies.values()) == {1}


def test_a_warm_cache_hides_neither_markers_nor_a_helpers_new_id(cover: Cover) -> None:
    program = "from triton_kernels import *; print(ptx(branches.fn, 80, num_warps=2))"
    assert (
        "warpheat" not in cover.python("-c", program, PYTHONPATH="").split(".file")[0]
    )
    first = cover.python("-c", program)
    old_id = cover.outlines()["clamp"]["id"]
    # `clamp` has 3 statements, and 2 warps have 64 threads.
    assert f"warpheat_ran_{old_id}_3_0_64" in first
    # A comment on a decorator changes the id, but not the source that Triton hashes.
    file = cover.project / "triton_kernels.py"
    file.write_text(file.read_text().replace("\ndef clamp", "  # new\ndef clamp"))
    assert old_id not in cover.python("-c", program)


def test_torchinductors_copy_has_the_originals_markers(cover: Cover) -> None:
    cover.python("-c", "import triton_kernels")
    original = cover.outlines()["clamp"]
    text = (cover.project / "triton_kernels.py").read_text()
    (cover.project / "generated.py").write_text("\n\n" + text)
    program = """
import runpy
name = "torch._inductor.runtime.compile_tasks.generated"
copy = runpy.run_path("generated.py", run_name=name)
print(copy["ptx"](copy["branches"].fn, 80))
"""
    assert f"warpheat_ran_{original['id']}_3_0_128" in cover.python("-c", program)
    assert cover.outlines()["clamp"] == original


def test_a_function_that_must_have_no_effects_is_left_out(cover: Cover) -> None:
    (cover.project / "mapped.py").write_text("""
import triton, triton.language as tl
@triton.jit
def plus_one(a):
    return a + 1
@triton.jit
def kernel(out):
    tl.store(out + tl.arange(0, 16), tl.map_elementwise(plus_one, tl.arange(0, 16)))
source = triton.compiler.ASTSource(kernel, {"out": "*i32"})
triton.compile(source, target=triton.backends.compiler.GPUTarget("cuda", 90, 32))
""")
    cover.python("mapped.py")
    assert "map_elementwise" in cover.outlines()["plus_one"]["leftOut"]
    assert not cover.outlines()["kernel"]["leftOut"]
