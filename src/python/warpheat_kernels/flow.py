"""Derives the counts of branches and jumps from the counts of statements.

Only statements have markers, but a report also needs to know how often a
condition was false, and that often has no statement of its own:

    for i in range(n):    # statement 0
        if x[i] < 0:      # statement 1
            break         # statement 2

The `if` is true c2 times, so it is false c1 - c2 times. The loop starts c0 times
and is left early c2 times, so its condition is false c0 - c2 times. Every such
number is a `Sum` of statement counts. One walk over the function finds them,
carrying along the jumps that lead to whichever statement comes next.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .source import first_line, suites


@dataclass(frozen=True)
class Sum:
    plus: tuple[int, ...] = ()
    minus: tuple[int, ...] = ()

    def __add__(self, other: Sum) -> Sum:
        return Sum(self.plus + other.plus, self.minus + other.minus)

    def __sub__(self, other: Sum) -> Sum:
        return self + Sum(other.minus, other.plus)

    def value(self, counts: Sequence[int]) -> int:
        return sum(counts[i] for i in self.plus) - sum(counts[i] for i in self.minus)


# A jump is the line that it leaves, and how often it does so.
Jumps = list[tuple[int, Sum]]


@dataclass
class Exits:
    """Collects the jumps that leave a loop's body or a function early."""

    breaks: Jumps = field(default_factory=list)
    continues: Jumps = field(default_factory=list)
    returns: Jumps = field(default_factory=list)


def counted(owner: ast.stmt, suite: list[ast.stmt]) -> list[ast.stmt]:
    """Returns the statements of a suite that get markers."""
    declarations = (ast.Global, ast.Nonlocal)
    if isinstance(owner, ast.FunctionDef):
        body = suite[ast.get_docstring(owner) is not None :]
        return [node for node in body if not isinstance(node, declarations)]
    # An arm needs a marker to count it, even if it only declares a name.
    return [node for node in suite if not isinstance(node, declarations)] or suite


def number(function: ast.stmt) -> dict[ast.stmt, int]:
    """Numbers the statements inside a function, in the order of the source."""
    indices: dict[ast.stmt, int] = {}

    def visit(owner: ast.stmt) -> None:
        for suite in suites(owner):
            for node in counted(owner, suite):
                indices[node] = len(indices)
                visit(node)

    visit(function)
    return indices


class Flow:
    def __init__(self, function: ast.FunctionDef) -> None:
        self.indices = number(function)
        self.runs = {node: Sum((index,)) for node, index in self.indices.items()}
        # For each branch, this holds how often it is taken and not taken.
        self.branches: dict[ast.stmt, tuple[Sum, Sum]] = {}
        # As in coverage.py, the negated first line stands for a function's caller.
        self.arcs: list[tuple[int, int, Sum]] = []
        self.entries = self._entries(function, function.body)
        self._function(function)

    def _entries(self, owner: ast.stmt, suite: list[ast.stmt]) -> Sum:
        return Sum(tuple(self.indices[node] for node in counted(owner, suite)[:1]))

    def _land(self, jumps: Jumps, line: int) -> None:
        self.arcs += [(start, line, count) for start, count in jumps if start != line]

    def _function(self, node: ast.FunctionDef) -> None:
        caller, exits = -first_line(node), Exits()
        ends = self._enter(node, node.body, caller, exits)
        self._land(ends + exits.returns, caller)

    def _enter(self, owner: Any, suite: list[Any], line: int, exits: Exits) -> Jumps:
        """Walks a suite entered from `line`, and returns the jumps off its end."""
        jumps = [(line, self._entries(owner, suite))]
        for node in counted(owner, suite):
            self._land(jumps, node.lineno)
            jumps = self._statement(node, exits)
        return jumps

    def _statement(self, node: Any, exits: Exits) -> Jumps:
        line, count = node.lineno, self.runs[node]
        if isinstance(node, ast.Break):
            exits.breaks.append((line, count))
        elif isinstance(node, ast.Continue):
            exits.continues.append((line, count))
        elif isinstance(node, (ast.Return, ast.Raise)):
            exits.returns.append((line, count))
        elif isinstance(node, ast.If):
            taken = self._entries(node, node.body)
            self.branches[node] = taken, count - taken
            ends = self._enter(node, node.body, line, exits)
            return ends + self._otherwise(node, count - taken, exits)
        elif isinstance(node, (ast.For, ast.While)):
            return self._loop(node, exits)
        elif isinstance(node, ast.FunctionDef):
            self._function(node)
            return [(line, count)]
        elif hasattr(node, "cases"):
            ends = []
            for case in node.cases:
                self._land([(line, count)], case.pattern.lineno)
                line = case.pattern.lineno
                count -= self._entries(node, case.body)
                ends += self._enter(node, case.body, line, exits)
            return [*ends, (line, count)]
        else:
            # Kernels cannot catch exceptions, so what is left is plain or a `with`.
            ends = [j for s in suites(node) for j in self._enter(node, s, line, exits)]
            return ends if suites(node) else [(line, count)]
        return []

    def _otherwise(self, node: Any, count: Sum, exits: Exits) -> Jumps:
        if node.orelse:
            return self._enter(node, node.orelse, node.lineno, exits)
        return [(node.lineno, count)]

    def _loop(self, node: ast.For | ast.While, exits: Exits) -> Jumps:
        inner = Exits()
        ends = self._enter(node, node.body, node.lineno, inner)
        self._land(ends + inner.continues, node.lineno)
        exits.returns += inner.returns
        taken = self._entries(node, node.body)
        test = getattr(node, "test", None)
        if isinstance(test, ast.Constant) and test.value:
            not_taken = Sum()
            # In Python 3.9, `while True` has no code for a jump to land on.
            if sys.hexversion < 0x030A0000:
                self._land(ends + inner.continues, node.body[0].lineno)
        else:
            left_early = sum((n for _, n in inner.breaks + inner.returns), Sum())
            not_taken = self.runs[node] - left_early
            self.branches[node] = taken, not_taken
        self.runs[node] = taken + not_taken
        return inner.breaks + self._otherwise(node, not_taken, exits)
