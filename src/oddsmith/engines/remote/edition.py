"""Which oddsmith this is. Two clones can share a version number, so the code itself is hashed."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def edition() -> str:
    return f"{version('oddsmith')}+{digest_of_code(Path(__file__).parents[2])}"


def digest_of_code(folder: Path) -> str:
    """The same wherever the folder is, and whichever line endings git gave its files."""
    files = {
        path.relative_to(folder).as_posix(): path
        for pattern in ("*.py", "*.lark")
        for path in folder.rglob(pattern)
        if not path.name.startswith(".")
    }
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(b"\0".join([name.encode(), *files[name].read_bytes().splitlines(), b""]))
    return digest.hexdigest()[:10]
