"""Finds a function's definition in its file, which is parsed only once."""

from __future__ import annotations

import ast
import functools
import os
import re
import tokenize
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any

# This is the default pattern of coverage.py, after some code on the same line.
PRAGMA = re.compile(r"\s*[^#\s].*#\s*(pragma|PRAGMA)[:\s]?\s*(no|NO)\s*(cover|COVER)")


def first_line(node: ast.stmt) -> int:
    """Returns the line where a statement starts, counting its decorators."""
    parts: list[ast.expr | ast.stmt] = [*getattr(node, "decorator_list", []), node]
    return parts[0].lineno


def last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def suites(node: Any) -> list[list[ast.stmt]]:
    """Returns the blocks of statements directly inside a statement, in order."""
    clauses = [node, *getattr(node, "handlers", []), *getattr(node, "cases", [])]
    blocks = [getattr(clause, "body", []) for clause in clauses]
    blocks += [getattr(node, "orelse", []), getattr(node, "finalbody", [])]
    return [block for block in blocks if block]


def nested_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from nested_code(constant)


def compile_quietly(source: Any, path: str, flags: int = 0) -> Any:
    """Compiles source without repeating the warnings that its import gave."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(source, path, "exec", flags, dont_inherit=True)


class SourceFile:
    def __init__(self, path: str) -> None:
        self.path = path
        with tokenize.open(path) as file:
            self.lines = file.readlines()
        self.tree = compile_quietly("".join(self.lines), path, ast.PyCF_ONLY_AST)
        # Functions are found by their first line, as code objects give it.
        self.functions: dict[int, ast.FunctionDef] = {}
        self.enclosing_class: dict[ast.stmt, str] = {}
        self.called_names: set[str] = set()
        self.excluded_lines: set[int] = set()
        self._pragmas = {n for n, s in enumerate(self.lines, 1) if PRAGMA.match(s)}
        for node in self.tree.body:
            self._scan(node, "")

    @functools.cached_property
    def code(self) -> set[CodeType]:
        """Holds the code of every function, as importing the file compiles it."""
        return set(nested_code(compile_quietly(self.tree, self.path)))

    def _scan(self, node: ast.stmt, class_name: str) -> None:
        start = first_line(node)
        if isinstance(node, ast.ClassDef):
            class_name = node.name
        elif isinstance(node, ast.FunctionDef):
            self.functions[start] = node
            self.enclosing_class[node] = class_name
            callees = (n.func for n in ast.walk(node) if isinstance(n, ast.Call))
            names = {callee.id for callee in callees if isinstance(callee, ast.Name)}
            self.called_names |= names - {node.name}
        if not suites(node):
            self._exclude(start, last_line(node), last_line(node))
        # A pragma on a clause, such as `else:`, excludes that clause alone.
        for suite in suites(node):
            self._exclude(start, first_line(suite[0]) - 1, last_line(suite[-1]))
            start = last_line(suite[-1]) + 1
            for child in suite:
                self._scan(child, class_name)

    def _exclude(self, start: int, header_end: int, end: int) -> None:
        if not self._pragmas.isdisjoint(range(start, header_end + 1)):
            self.excluded_lines.update(range(start, end + 1))


@functools.cache
def _read(path: str, _version: tuple[int, int]) -> SourceFile:
    return SourceFile(path)


Definition = tuple[SourceFile, ast.FunctionDef]


def find(path: str, line: int, name: str) -> Definition | None:
    """Returns the file and the `def` that starts on that line, if there are any."""
    path = os.path.realpath(path)
    try:
        status = os.stat(path)
        file = _read(path, (status.st_mtime_ns, status.st_size))
    except (OSError, SyntaxError, ValueError):
        # Generated code may name no file, or a template that is not Python.
        return None
    node = file.functions.get(line)
    return (file, node) if node and node.name == name else None
