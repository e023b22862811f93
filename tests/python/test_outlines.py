"""Tests what the outlines say, using counts from marked plain-Python functions."""

import json
from typing import Any

from conftest import Cover


def run(cover: Cover, name: str, inputs: list[int]) -> tuple[list[int], list[Any]]:
    """Returns how often each statement ran, and each branch was taken and not."""
    program = f"""
import contextlib, fake_gpu, flows
function = fake_gpu.jit(flows.{name})
for n in {inputs}:
    with contextlib.suppress(ValueError):
        function(n)
print(*fake_gpu.counts.values())
"""
    counts, outline = json.loads(cover.python("-c", program)), cover.outlines()[name]

    def value(terms: dict[str, list[int]]) -> int:
        plus, minus = ([counts[i] for i in terms[side]] for side in ("plus", "minus"))
        return int(sum(plus) - sum(minus))

    assert value(outline["entries"]) == len(inputs)
    return (
        [value(statement["runs"]) for statement in outline["statements"]],
        [(value(b["taken"]), value(b["notTaken"])) for b in outline["branches"]],
    )


def outline(cover: Cover, text: str) -> dict[str, Any]:
    (cover.project / "module.py").write_text(f"from fake_gpu import jit\n{text}")
    cover.python("module.py")
    return cover.outlines()


def test_an_elif_is_a_statement_and_a_branch(cover: Cover) -> None:
    # Of four inputs, -1 returns, 9 takes the elif, and 2 and 3 take the else.
    runs, branches = run(cover, "arms", [-1, 2, 3, 9])
    assert runs == [4, 1, 3, 1, 2, 3, 1, 3]
    assert branches == [(1, 3), (1, 2), (1, 2)]


def test_a_break_skips_the_last_test_of_a_loop(cover: Cover) -> None:
    # n = 3 makes 3 iterations and ends, and n = 9 breaks in its 5th, so the loop
    # tests 4 + 5 times. Each continues once, which leaves 6 tests of `i == 4`.
    runs, branches = run(cover, "search", [3, 9])
    assert runs == [9, 8, 2, 6, 1, 1, 2]
    assert branches == [(8, 1), (2, 6), (1, 5)]


def test_return_and_raise_leave_all_loops(cover: Cover) -> None:
    # n = 2 makes 2 outer iterations, with 1 and 0 inner ones, and all loops end.
    # n = 5 raises in its 3rd inner iteration, and n = 7 returns in its 6th.
    _, branches = run(cover, "nested", [2, 5, 7])
    assert branches == [(2 + 1 + 1, 1), (1 + 3 + 6, 2), (1, 9), (1, 8)]


def test_while_true_is_no_branch(cover: Cover) -> None:
    # 4 is halved to 2, 1 and 0, and `nonlocal` is not a statement.
    assert run(cover, "endless", [4]) == ([1, 3, 3, 3, 3, 1], [(1, 2)])


def test_helpers_are_told_from_kernels(cover: Cover) -> None:
    text = """
@jit
def returns(): return 1
@jit
def called(): pass
@jit
def kernel():
    called()
    return None
def launch(): kernel[1]()
"""
    found = outline(cover, text)
    assert [name for name in found if found[name]["isKernel"]] == ["kernel"]
    # The import is line 1, and the text starts with an empty line.
    assert (found["kernel"]["line"], found["kernel"]["lastLine"]) == (8, 10)
    assert found["kernel"]["statements"][0]["column"] == 5


def test_pragmas_exclude_functions_statements_and_clauses(cover: Cover) -> None:
    text = """@jit  # pragma: no cover
def excluded(): pass
@jit
def kernel(n):
    if n:  # pragma: no cover
        n = 1
    else:
        n = 2
    if n:
        n = 3  # pragma: no cover
        n = 4
    else:  # pragma: no cover
        n = 5
"""
    (kernel,) = outline(cover, text).values()
    # What is left is `n = 2`, the second `if` and `n = 4`.
    assert [statement["line"] for statement in kernel["statements"]] == [9, 10, 12]
    assert kernel["branches"] == []


def test_functions_without_source_have_no_outline(cover: Cover) -> None:
    assert outline(cover, "exec('@jit\\ndef f(): pass')\njit(lambda: 0)") == {}


def test_changed_bytecode_is_left_out(cover: Cover) -> None:
    text = """
def f(): return 1000
f.__code__ = f.__code__.replace(co_consts=(2000, 2000))
assert jit(f)() == 2000
"""
    assert "bytecode" in outline(cover, text)["f"]["leftOut"]


def test_a_marked_function_keeps_its_surroundings(cover: Cover) -> None:
    text = """
class Owner:
    __private = 100
    def make(self):
        @jit
        def f(n, a=1, *, b=10):
            return f(n - 1) if n else a + b + self.__private + cell + LATE
        cell = 1000
        return f
@jit
def down(n): return n and down(n - 1)
f, LATE = Owner().make(), 10000
assert (f(2), down(2), f.__qualname__) == (11111, 0, "Owner.make.<locals>.f")
"""
    assert [found["leftOut"] for found in outline(cover, text).values()] == ["", ""]
