"""Stands in for a framework and a GPU, by counting markers in plain Python."""

import builtins
import ctypes
import json
import types
from pathlib import Path

from warpheat_kernels import FOLDER, outlines, recompile

counts = {}


def ran(outline_id, statements, index):
    counts.setdefault(f"{outline_id:016x}", [0] * statements)[index] += 1


def save_counts():
    if counts:
        Path(FOLDER, "counts.json").write_text(json.dumps(counts))


def jit(function):
    outline = outlines.register(function)
    if not outline:
        return function
    marked = recompile.with_calls(function, outline)
    # Under another file's name, coverage.py sees as little as it does on a GPU.
    code = marked.__code__
    hidden = [hide(c) if isinstance(c, types.CodeType) else c for c in code.co_consts]
    marked.__code__ = hide(code).replace(co_consts=tuple(hidden))
    return marked


def hide(code):
    return code.replace(co_filename="<gpu>")


setattr(builtins, recompile.CALLEE, ran)
ctypes.CDLL = lambda name: types.SimpleNamespace(warpheat_save_counts=save_counts)
