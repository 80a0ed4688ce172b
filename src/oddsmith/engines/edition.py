"""Which oddsmith this is. Two clones can share a version number, so the code itself is hashed."""

import hashlib
import os
from functools import cache
from pathlib import Path


@cache
def edition() -> str:
    from importlib.metadata import version  # Slower to import than the code is to hash.

    return f"{version('oddsmith')}+{digest_of_code()}"


@cache
def digest_of_code(folder: Path = Path(__file__).parents[1]) -> str:
    """The same wherever the folder is, and whichever line endings git gave its files."""
    digest = hashlib.sha256()
    for parent, children, names in os.walk(folder):
        children[:] = sorted(set(children) - {"__pycache__"})
        within = parent.removeprefix(str(folder)).replace(os.sep, "/")
        for name in sorted(names):
            if name.endswith((".py", ".lark")) and not name.startswith("."):
                with open(os.path.join(parent, name), "rb", buffering=0) as file:
                    text = file.read().replace(b"\r", b"")
                digest.update(f"{within}/{name}\0".encode() + text + b"\0")
    return digest.hexdigest()[:10]
