"""Starts Warpheat's import hook, then runs the sitecustomize that this one hides.

Every Python process of a covered run imports this file, whatever its version,
so the syntax here is that of Python 2.7.
"""

import os
import sys

if sys.hexversion >= 0x03090000:
    import warpheat_kernels.exits
    import warpheat_kernels.imports  # noqa: F401

_folder = os.path.dirname(os.path.abspath(__file__))
_places = [pair for pair in enumerate(sys.path) if os.path.abspath(pair[1]) == _folder]
if _places:
    _this = sys.modules.pop(__name__)
    for _index, _ in reversed(_places):
        del sys.path[_index]
    try:
        __import__("sitecustomize")
    finally:
        # If there is no other one, `site` ignores the ImportError as it always does.
        for _index, _entry in _places:
            sys.path.insert(_index, _entry)
