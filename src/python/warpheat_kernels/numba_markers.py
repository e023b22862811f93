"""Gives Numba's CUDA dispatchers functions that have markers."""

from __future__ import annotations

import builtins
import functools
import importlib
import sys
from typing import Any

from . import marker, outlines, warn
from .recompile import CALLEE, with_calls


def ran(outline_id: int, statements: int, index: int) -> None:
    """Is a marker on the GPU, and does nothing anywhere else."""


def patch(cuda: Any) -> None:
    # Numba's simulator has no dispatcher. It runs kernels as plain Python.
    if cuda.jit.__module__.startswith("numba.cuda.simulator"):
        return
    dispatcher = sys.modules["numba.cuda.dispatcher"].CUDADispatcher
    init, reduce_states = dispatcher.__init__, dispatcher._reduce_states
    teach_marker(importlib.import_module("numba.extending"))
    setattr(builtins, CALLEE, ran)

    @functools.wraps(init)
    def init_with_markers(self: Any, py_func: Any, *args: Any, **kwargs: Any) -> None:
        options = args[0] if args else kwargs.get("targetoptions", {})
        init(self, marked(py_func, options), *args, **kwargs)

    def reduce_original(self: Any) -> Any:
        # A pickle may be loaded where Warpheat is not running.
        original = getattr(self.py_func, "_warpheat_original", self.py_func)
        return {**reduce_states(self), "py_func": original}

    dispatcher.__init__ = init_with_markers
    dispatcher._reduce_states = reduce_original
    # The disk cache would hide kernels from this run, and keep markers after it.
    dispatcher.enable_caching = lambda self: None


def marked(function: Any, options: Any) -> Any:
    outline = None
    try:
        # A specialized dispatcher is made from the general one's function.
        if hasattr(function, "__code__") and CALLEE not in function.__code__.co_names:
            outline = outlines.register(function, bool(options.get("device")))
        return with_calls(function, outline) if outline else function
    except Exception as error:
        warn("a Numba function is not covered", error)
        if outline:
            outline.leave_out("it could not be compiled with markers")
        return function


def teach_marker(extending: Any) -> None:
    """Tells Numba the type of `ran`, and the code that a call of it becomes."""
    types = importlib.import_module("numba").types
    ir = importlib.import_module("llvmlite.ir")

    def typer(outline_id: Any, statements: Any, index: Any) -> Any:
        # When this refuses plain integers, Numba offers their literal values.
        arguments = outline_id, statements, index
        is_literal = all(isinstance(a, types.IntegerLiteral) for a in arguments)
        return types.none if is_literal else None

    def lower(context: Any, builder: Any, signature: Any, _values: Any) -> Any:
        # A program may also compile a device function's `py_func` for the CPU.
        if builder.module.triple.startswith("nvptx"):
            outline_id, statements, index = (a.literal_value for a in signature.args)
            text = marker(f"{outline_id:016x}", statements, index, threads=1)
            builder.asm(ir.FunctionType(ir.VoidType(), []), text, "", [], True)
        return context.get_dummy_value()

    extending.type_callable(ran)(lambda context: typer)
    extending.lower_builtin(ran, *[types.IntegerLiteral] * 3)(lower)
