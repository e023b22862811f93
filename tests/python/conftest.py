"""Runs Python programs as `warpheat cover` does, but with no GPU or C++."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).resolve().parent


class Cover:
    """Holds a run's folder, and a project with a copy of the inputs."""

    def __init__(self, root: Path) -> None:
        self.folder, self.project = root / "folder", root / "project"
        shutil.copytree(HERE.parents[1] / "src/python", self.folder / "python")
        shutil.copytree(HERE / "inputs", self.project)
        self.environment = {
            **os.environ,
            "PYTHONPATH": str(self.folder / "python"),
            "TRITON_CACHE_DIR": str(root / "triton"),
        }

    def python(self, *arguments: str, stderr: str = "", **environment: str) -> str:
        """Returns what a program prints, after checking its status and errors."""
        result = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.project,
            env={**self.environment, **environment},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        assert result.stderr == stderr
        return result.stdout

    def outlines(self) -> dict[str, Any]:
        """Returns the outlines that were written, by the functions' names."""
        found = [json.loads(f.read_text()) for f in self.folder.glob("outlines/*")]
        return {outline["name"]: outline for outline in found}

    def check_markers(self, ptx: str, threads: int) -> None:
        """Checks that just the statements labelled `not compiled` lack a marker."""
        for outline in self.outlines().values():
            lines = Path(outline["path"]).read_text().splitlines()
            count = len(outline["statements"])
            for index, statement in enumerate(outline["statements"]):
                name = f"warpheat_ran_{outline['id']}_{count}_{index}_{threads}"
                line = lines[statement["line"] - 1]
                is_marked = f"{{ .reg .b32 {name}; }}" in ptx
                assert is_marked != line.endswith("# not compiled"), line


@pytest.fixture
def cover(tmp_path: Path) -> Cover:
    return Cover(tmp_path)
