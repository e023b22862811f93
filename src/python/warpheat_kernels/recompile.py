"""Copies a Python function, with a call before each of its statements.

Numba compiles bytecode, so markers have to be in the function itself:

    if i < n:        becomes        _warpheat_ran(id, 2, 0)
        x[i] = 0                    if i < n:
                                        _warpheat_ran(id, 2, 1)
                                        x[i] = 0

The copy is compiled from the syntax tree, and keeps its line numbers. Its `def`
is put inside a function whose parameters are the original's free variables, so
the copy can share the original's closure as well as its globals. The name that
it calls is a builtin, which leaves the program's modules as they are.
"""

from __future__ import annotations

import ast
import copy
import functools
from types import FunctionType
from typing import Any

from .flow import number
from .outlines import Outline
from .source import compile_quietly, nested_code, suites

CALLEE = "_warpheat_ran"


def with_calls(function: Any, outline: Outline) -> Any:
    """Returns the copy, or leaves the outline out and returns the function."""
    code = function.__code__
    if code not in outline.file.code:
        outline.leave_out(
            "its bytecode is not what its source compiles to; if it has an assert,"
            " give pytest --assert=plain"
        )
        return function

    definition = copy.deepcopy(outline.node)
    indices = number(definition)
    for owner in [definition, *indices]:
        for suite in suites(owner):
            for node in [node for node in suite if node in indices]:
                text = f"{CALLEE}(0x{outline.id}, {len(indices)}, {indices[node]})"
                call = ast.parse(text).body[0]
                for part in ast.walk(call):
                    ast.copy_location(part, node)
                suite.insert(suite.index(node), call)

    # The class decides how private names, such as `__x`, are mangled.
    class_name = outline.file.enclosing_class[outline.node] or "_"
    scope = "pass" if code.co_name in code.co_freevars else f"global {code.co_name}"
    parameters = ", ".join(code.co_freevars)
    tree: Any = ast.parse(f"class {class_name}:\n def _({parameters}): {scope}")
    tree.body[0].body[0].body.append(definition)
    _, outer, *_ = nested_code(compile_quietly(tree, code.co_filename))
    marked = next(c for c in nested_code(outer) if c.co_name == code.co_name)

    cells = dict(zip(code.co_freevars, function.__closure__ or ()))
    closure = tuple(cells[name] for name in marked.co_freevars)
    result = FunctionType(marked, function.__globals__, closure=closure)
    for name in [*functools.WRAPPER_ASSIGNMENTS, "__defaults__", "__kwdefaults__"]:
        setattr(result, name, getattr(function, name))
    vars(result).update(vars(function), _warpheat_original=function)
    return result
