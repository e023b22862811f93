"""Patches a framework just after the program imports it.

Importing this module installs the hook. Every Python process does so, and
therefore it loads nothing costly, not even `typing`.
"""

from __future__ import annotations

import sys

from . import warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# For each framework, this names the module of this package that patches it.
PATCHERS = {
    "coverage": "coverage_merge",
    "numba.cuda": "numba_markers",
    "triton": "triton_markers",
}
_patched: list[ModuleType] = []


def patch(name: str) -> None:
    module = sys.modules.get(name)
    if module is None or module in _patched:
        return
    _patched.append(module)
    try:
        __import__(PATCHERS[name], globals(), level=1).patch(module)
    except Exception as error:
        warn(f"this version of {name} is not supported, and is left as it is", error)


class Loader:
    """Stands in for a framework's loader until the framework's code starts."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        patch(self._spec.name)


class Finder:
    """Lets the other finders find a framework, and wraps the loader they chose."""

    def __init__(self) -> None:
        # The finder of numba-cuda also asks all the others, including this one.
        self._searching: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in PATCHERS or name in self._searching:
            return None
        self._searching.add(name)
        try:
            finders = [each for each in sys.meta_path if hasattr(each, "find_spec")]
            specs = (finder.find_spec(name, path, target) for finder in finders)
            spec: Any = next(filter(None, specs), None)
        finally:
            self._searching.discard(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = Loader(spec)
        return spec


sys.meta_path.insert(0, Finder())
# A .pth file may have imported one already, as that of coverage.py does.
for _name in PATCHERS:
    patch(_name)
