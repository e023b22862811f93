"""Leads from TorchInductor's copy of a Triton function back to the original.

`torch.compile` pastes the user's kernel into a generated module, and compiles
that in another process. So each original leaves a note in the shared folder.
"""

from __future__ import annotations

import ast
import hashlib
import os

from . import FOLDER, source

GENERATED = "torch._inductor.runtime.compile_tasks."


def _note(node: ast.FunctionDef) -> str:
    # The copy has other decorators, and the docstring's indentation may change.
    body = node.body[1:] if ast.get_docstring(node) is not None else node.body
    text = node.name + "".join(map(ast.dump, [node.args, *body]))
    return os.path.join(FOLDER, "originals", hashlib.sha256(text.encode()).hexdigest())


def note_original(file: source.SourceFile, node: ast.FunctionDef) -> None:
    note = _note(node)
    os.makedirs(os.path.dirname(note), exist_ok=True)
    # A link is made in one step, so no other process reads half of it.
    if not os.path.islink(note):
        temporary = f"{note}.{os.urandom(8).hex()}"
        os.symlink(f"{source.first_line(node)}:{file.path}", temporary)
        os.replace(temporary, note)


def original_of(copy: ast.FunctionDef) -> source.Definition | None:
    note = _note(copy)
    if not os.path.islink(note):
        return None
    line, _, path = os.readlink(note).partition(":")
    return source.find(path, int(line), copy.name)
