"""Puts a marker before each statement that Triton compiles.

Triton makes its IR by visiting a function's syntax tree, so a marker is emitted
just before each statement is visited. An arm that a constexpr rules out is never
visited, and a `static_range` is visited once for each iteration.

Triton's cache key has no file name in it, and does not know about markers. Each
function's key therefore gets the outline's id, which Triton then folds into the
keys of the function's callers.
"""

from __future__ import annotations

import ast
import contextvars
import functools
import hashlib
import importlib
import inspect
import os
import traceback
from typing import Any

from . import MARKER_PREFIX, marker, outlines, warn
from .flow import number

# Software pipelining runs statements ahead of their iteration under a predicate,
# which a marker cannot have. Automatic warp specialization shares out a loop's
# statements among warps, so it would change how many threads pass a marker.
LOOP_PASSES = ["add_assign_latencies", "add_warp_specialize", "add_hopper_warpspec"]

_has_markers = contextvars.ContextVar("has_markers", default=False)


def patch(triton: Any) -> None:
    generator = importlib.import_module("triton.compiler.code_generator").CodeGenerator
    function = triton.JITFunction
    # What is looked up here fails before anything has been changed.
    init, key, visit = function.__init__, function.cache_key.fget, generator.visit
    if "jit_fn" not in inspect.signature(generator).parameters:
        raise TypeError("CodeGenerator takes no jit_fn")
    if "nvidia" in triton.backends.backends:
        skip_loop_passes(importlib.import_module("triton.backends.nvidia.compiler"))

    @functools.wraps(init)
    def init_with_outline(self: Any, *args: Any, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        try:
            outline = outlines.register(inspect.unwrap(self.fn))
            # Plain strings keep the function as easy to copy and pickle as it was.
            self._warpheat = outline and (outline.id, self.src)
            if outline and os.environ.get("TRITON_INTERPRET") == "1":
                outline.leave_out("it runs in Triton's interpreter")
        except Exception as error:
            warn("a Triton function is not covered", error)

    def key_with_id(self: Any) -> str:
        outline = outline_of(self)
        text = f"{key(self)} {MARKER_PREFIX}{outline.id if outline else ''}"
        return hashlib.sha256(text.encode()).hexdigest()

    def visit_with_marker(self: Any, node: Any) -> Any:
        if isinstance(node, ast.stmt):
            try:
                mark(self, node)
            except Exception as error:
                warn("Triton functions cannot be marked", error)
                for outline in list(outlines.OUTLINES.values()):
                    outline.leave_out("this version of Triton is not supported")
        return visit(self, node)

    function.__init__ = init_with_outline
    function.cache_key = property(key_with_id)
    generator.visit = visit_with_marker


def outline_of(function: Any) -> outlines.Outline | None:
    """Returns a JITFunction's outline, if the function still has its file's text."""
    outline_id, text = getattr(function, "_warpheat", None) or ("", "")
    outline = outlines.OUTLINES.get(outline_id)
    if outline and function.src != text:
        outline.leave_out("the program edits its source as it runs")
        return None
    return outline


def is_mapped_elementwise() -> bool:
    """Returns whether the function that is being compiled must have no effects."""
    frames = traceback.walk_stack(inspect.currentframe())
    return any(frame.f_code.co_name == "map_elementwise" for frame, _ in frames)


def mark(generator: Any, node: ast.stmt) -> None:
    builder = generator.builder
    # Each generator compiles one function, and visits its `def` first.
    if not hasattr(generator, "_warpheat"):
        generator._warpheat = {}
        outline = outline_of(generator.jit_fn)
        if outline is None:
            return
        indices, options = number(node), builder.options
        if options.backend_name != "cuda":
            outline.leave_out(f"it is compiled for the {options.backend_name} backend")
        elif is_mapped_elementwise():
            outline.leave_out("tl.map_elementwise allows no markers")
        elif list(map(type, indices)) != list(map(type, outline.flow.indices)):
            outline.leave_out("the source that Triton compiles differs from its file")
        else:
            # A partition of a warp-specialized Gluon kernel has its own warps.
            partition = getattr(generator, "caller_context", None)
            warps = getattr(partition, "num_warps", options.num_warps)
            threads = 32 * int(warps) * options.num_ctas
            for statement, index in indices.items():
                text = marker(outline.id, len(indices), index, threads)
                generator._warpheat[statement] = text
    elif node in generator._warpheat:
        # The operation must have a result, although nothing sets or reads it.
        result, is_pure, pack = [builder.get_int32_ty()], False, 1
        text = generator._warpheat[node]
        builder.create_inline_asm(text, "=r", [], result, is_pure, pack)


def skip_loop_passes(backend: Any) -> None:
    """Turns off LOOP_PASSES for the kernels that have markers."""
    make_ttgir = backend.CUDABackend.make_ttgir

    def make_marked_ttgir(module: Any, *args: Any, **kwargs: Any) -> Any:
        token = _has_markers.set(MARKER_PREFIX in str(module))
        try:
            return make_ttgir(module, *args, **kwargs)
        finally:
            _has_markers.reset(token)

    def add_unless_marked(add_pass: Any, *args: Any) -> None:
        if not _has_markers.get():
            add_pass(*args)

    if not hasattr(backend.passes.ttgpuir, LOOP_PASSES[0]):
        raise AttributeError(f"Triton has no {LOOP_PASSES[0]}, which 3.4 added")
    for group in backend.passes.ttgpuir, getattr(backend.nvidia.passes, "hopper", None):
        for name in LOOP_PASSES:
            if add_pass := getattr(group, name, None):
                setattr(group, name, functools.partial(add_unless_marked, add_pass))
    backend.CUDABackend.make_ttgir = staticmethod(make_marked_ttgir)
