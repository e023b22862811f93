"""Writes the outlines, which tell Warpheat what the markers' counts mean."""

from __future__ import annotations

import ast
import hashlib
import json
import os
from typing import Any

from . import FOLDER, copies, source, warn
from .flow import Flow, counted

FRAMEWORKS = {"cupy", "cupyx", "numba", "numba_cuda", "torch", "triton"}

# These are the outlines of this process, by id.
OUTLINES: dict[str, Outline] = {}


class Outline:
    def __init__(
        self, file: source.SourceFile, node: ast.FunctionDef, name: str, is_device: bool
    ) -> None:
        self.file, self.node, self.name = file, node, name
        start = source.first_line(node)
        self.text = "".join(file.lines[start - 1 : node.end_lineno])
        identity = os.fsencode(file.path) + f"\0{start}\0{self.text}".encode()
        self.id = hashlib.sha256(identity).hexdigest()[:16]
        self.flow = Flow(node)
        self.left_out = ""
        is_helper = is_device or node.name in file.called_names or returns_value(node)
        self.is_kernel = not is_helper

    def leave_out(self, reason: str) -> None:
        """Records why the function has no markers, so it is not called missed."""
        if not self.left_out:
            self.left_out = reason
            self.write()

    def write(self) -> None:
        path = os.path.join(FOLDER, "outlines", f"{self.id}.json")
        # The reason that another process gave for leaving it out must stay.
        if os.path.exists(path) and not self.left_out:
            return
        temporary = f"{path}.{os.urandom(8).hex()}.tmp"
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(temporary, "w", encoding="utf-8") as file:
                json.dump(self._describe(), file, default=vars)
            os.replace(temporary, path)
        except OSError as error:
            warn(f"{self.name} will be missing from the report", error)

    def _describe(self) -> dict[str, Any]:
        excluded = self.file.excluded_lines
        statements, branches = [], []
        for node, runs in self.flow.runs.items():
            if node.lineno in excluded:
                continue
            place = {"line": node.lineno, "column": node.col_offset + 1}
            statements.append({**place, "runs": runs})
            # As in coverage.py, a branch with an excluded arm is no longer a choice.
            arms = {suite[0].lineno for suite in source.suites(node)}
            if node in self.flow.branches and arms.isdisjoint(excluded):
                taken, not_taken = self.flow.branches[node]
                branches.append({**place, "taken": taken, "notTaken": not_taken})
        return {
            "id": self.id,
            "path": self.file.path,
            "name": self.name,
            "line": self.node.lineno,
            "lastLine": self.node.end_lineno,
            "isKernel": self.is_kernel,
            "entries": self.flow.entries,
            "statements": statements,
            "branches": branches,
            "leftOut": self.left_out,
        }


def returns_value(node: ast.stmt) -> bool:
    if isinstance(node, ast.Return):
        return node.value is not None and ast.unparse(node.value) != "None"
    children = (child for suite in source.suites(node) for child in suite)
    return any(returns_value(c) for c in children if not isinstance(c, ast.FunctionDef))


def register(function: Any, is_device: bool = False) -> Outline | None:
    """Writes and returns a function's outline, unless it is not to be covered."""
    module = getattr(function, "__module__", None) or ""
    is_copy = module.startswith(copies.GENERATED)
    code = getattr(function, "__code__", None)
    if not code or (module.partition(".")[0] in FRAMEWORKS and not is_copy):
        return None
    found = source.find(code.co_filename, code.co_firstlineno, code.co_name)
    if found and is_copy:
        found = copies.original_of(found[1])
    if not found:
        return None
    file, node = found
    if node.lineno in file.excluded_lines or not counted(node, node.body):
        return None
    outline = Outline(file, node, function.__qualname__, is_device)
    if OUTLINES.setdefault(outline.id, outline) is outline:
        outline.write()
        copies.note_original(file, node)
    return OUTLINES[outline.id]
