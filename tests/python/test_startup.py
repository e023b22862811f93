"""Tests that a Python process is not disturbed by being covered."""

import os

from conftest import Cover


def test_the_hidden_sitecustomize_runs(cover: Cover) -> None:
    (cover.project / "sitecustomize.py").write_text("print('theirs')\nNAME = 1")
    path = cover.environment["PYTHONPATH"] + os.pathsep + str(cover.project)
    program = "import sitecustomize, sys; print(sitecustomize.NAME, sys.path[1])"
    output = cover.python("-c", program, PYTHONPATH=path)
    assert output == f"theirs\n1 {cover.folder / 'python'}\n"


def test_only_the_hook_is_loaded_at_startup(cover: Cover) -> None:
    program = "import sys; print(*sys.modules)"
    plain = set(cover.python("-c", program, PYTHONPATH="").split())
    added = set(cover.python("-c", program).split()) - plain
    ours = {"sitecustomize", "warpheat_kernels", "warpheat_kernels.imports"}
    assert added <= {*ours, "warpheat_kernels.exits", "__future__"}


def test_a_framework_keeps_its_loader(cover: Cover) -> None:
    program = """
import coverage, importlib.resources
assert importlib.resources.files(coverage).joinpath("control.py").is_file()
print(type(coverage.__loader__).__name__, type(coverage.__spec__.loader).__name__)
"""
    assert cover.python("-c", program) == "SourceFileLoader SourceFileLoader\n"


def test_an_unknown_framework_is_named_and_still_imported(cover: Cover) -> None:
    (cover.project / "coverage.py").write_text("VALUE, Coverage = 7, None")
    message = (
        "warpheat: this version of coverage is not supported, and is left as it is: "
        "AttributeError: 'NoneType' object has no attribute 'save'\n"
    )
    program = "import coverage; print(coverage.VALUE)"
    assert cover.python("-c", program, stderr=message) == "7\n"
