"""Tests that coverage.py reports a kernel as it would the same plain function."""

import json
from typing import Any

import pytest

from conftest import Cover

TEST = """
import contextlib, os, fake_gpu, flows

def test_flows():
    for function in flows.arms, flows.search, flows.nested, flows.endless:
        if os.environ["ON_GPU"]:
            function = fake_gpu.jit(function)
        for n in {inputs}:
            with contextlib.suppress(ValueError):
                function(n)

if __name__ == "__main__":
    test_flows()
    os.chdir("..")
"""
ALL_PATHS = [-1, 2, 3, 5, 9]
RUN = ["-m", "coverage", "run", "test_it.py"]


def prepare(cover: Cover, inputs: list[int], settings: str = "") -> None:
    (cover.project / "test_it.py").write_text(TEST.format(inputs=inputs))
    (cover.project / ".coveragerc").write_text(f"[run]\n{settings}")
    stub = cover.folder / "warpheat"
    stub.write_text('#!/bin/sh\n[ "$1" = python-counts ] && cat "$2/counts.json"\n')
    stub.chmod(0o755)


def report(cover: Cover) -> Any:
    return json.loads(cover.python("-m", "coverage", "json", "-qo-"))["files"]


@pytest.mark.parametrize(
    ("inputs", "settings"),
    [
        ([2], ""),
        ([-1], "branch = true"),
        ([9], "branch = true"),
        ([3, 5], "branch = true\nrelative_files = true"),
    ],
)
def test_the_same_is_missing(cover: Cover, inputs: list[int], settings: str) -> None:
    prepare(cover, inputs, settings)
    cover.python(*RUN, ON_GPU="")
    expected = report(cover)["flows.py"]
    cover.python(*RUN, ON_GPU="1")
    files = report(cover)
    for key in "summary", "missing_lines", "missing_branches":
        assert files["flows.py"].get(key) == expected.get(key)
    # Warpheat's own modules ran too, but are not reported.
    assert set(files) == {"fake_gpu.py", "flows.py", "test_it.py"}


def test_pytest_cov_shows_a_fully_run_kernel_through_a_link(cover: Cover) -> None:
    prepare(cover, ALL_PATHS)
    (cover.project / "flows.py").rename(cover.project / "real.py")
    (cover.project / "flows.py").symlink_to("real.py")
    cover.python("-m", "pytest", "--cov", "--cov-branch", ON_GPU="1")
    assert report(cover)["real.py"]["summary"]["percent_covered"] == 100


def test_an_omitted_file_stays_omitted(cover: Cover) -> None:
    prepare(cover, ALL_PATHS, "omit = flows.py")
    cover.python(*RUN, ON_GPU="1")
    assert "flows.py" not in report(cover)


def test_a_failure_is_one_line_and_loses_no_other_data(cover: Cover) -> None:
    prepare(cover, ALL_PATHS)
    (cover.folder / "warpheat").write_text("#!/bin/sh\necho no room >&2; exit 3\n")
    message = (
        "warpheat: kernel lines were not added to coverage.py's data: "
        "RuntimeError: python-counts exited with 3: no room\n"
    )
    cover.python(*RUN, ON_GPU="1", stderr=message)
    assert report(cover)["test_it.py"]["missing_lines"] == []
