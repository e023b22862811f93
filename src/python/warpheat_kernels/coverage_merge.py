"""Adds the lines that ran on the GPU to coverage.py's data, just before a save."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

from . import FOLDER, PYTHON_FOLDER, warn
from .exits import save_counts


def patch(coverage: Any) -> None:
    save, data_class = coverage.Coverage.save, coverage.CoverageData
    # With `relative_files`, names start from where coverage.py was started.
    base = coverage.files.relative_directory

    def real_path(name: str) -> str:
        return os.path.realpath(
            os.path.join("" if os.path.isabs(name) else base(), name)
        )

    @functools.wraps(save)
    def save_with_kernels(self: Any) -> Any:
        module = sys.modules.get(f"{__package__}.outlines")
        if module and module.OUTLINES:
            try:
                data = self.get_data()
                names = {real_path(name): name for name in data.measured_files()}
                merge(data, names, list(module.OUTLINES.values()))
            except Exception as error:
                warn("kernel lines were not added to coverage.py's data", error)
        return save(self)

    def without_own_files(add: Any) -> Any:
        # This package runs inside the program, but does not belong in its report.
        def add_others(self: Any, files: Any) -> Any:
            own = PYTHON_FOLDER + os.sep
            others = [name for name in files if not real_path(name).startswith(own)]
            return add(self, {name: files[name] for name in others})

        return functools.wraps(add)(add_others)

    data_class.add_lines = without_own_files(data_class.add_lines)
    data_class.add_arcs = without_own_files(data_class.add_arcs)
    coverage.Coverage.save = save_with_kernels


def read_counts() -> dict[str, list[int]]:
    """Returns each outline's statement counts, from all processes so far."""
    # These are slow to import, and most processes never get here.
    import json
    import subprocess

    save_counts()
    command = [os.path.join(FOLDER, "warpheat"), "python-counts", FOLDER]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        cause = result.stderr.decode(errors="replace")
        raise RuntimeError(f"python-counts exited with {result.returncode}: {cause}")
    return dict(json.loads(result.stdout))


def merge(data: Any, names: dict[str, str], outlines: list[Any]) -> None:
    """Adds to the measured files, whose `names` are given by their real paths."""
    measured = [outline for outline in outlines if outline.file.path in names]
    all_counts = read_counts() if measured else {}
    arcs: dict[str, set[tuple[int, int]]] = {}
    for outline in measured:
        if counts := all_counts.get(outline.id):
            ran = {(a, b) for a, b, n in outline.flow.arcs if n.value(counts) > 0}
            arcs.setdefault(names[outline.file.path], set()).update(ran)
    if data.has_arcs():
        data.add_arcs(arcs)
    elif arcs:
        data.add_lines({f: {b for _, b in ran if b > 0} for f, ran in arcs.items()})
