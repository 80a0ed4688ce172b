"""A model as git has it at some revision, written out with its helpers and tables."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from oddsmith.errors import InputError

# A game's repository may hold gigabytes of art. What is nearest to the model is written first.
_MOST_BYTES, _MOST_FILES = 200 * 10**6, 20_000
_MEDIA = {".png", ".jpg", ".jpeg", ".psd", ".tga", ".wav", ".ogg", ".mp3", ".mp4", ".fbx", ".blend"}
_LINK = "120000"


class _Entry(NamedTuple):
    path: PurePosixPath
    mode: str
    blob: str
    size: int


@dataclass(frozen=True)
class Checkout:
    root: Path  # Of the working tree.
    copy: Path
    commit: str

    def copy_of(self, path: Path) -> Path | None:
        path = path.resolve()
        return self.copy / path.relative_to(self.root) if path.is_relative_to(self.root) else None


def checked_out(file: Path, revision: str, copy: Path) -> Checkout:
    """Reads only git's objects, so that the working tree and the index stay as they are."""
    if not isinstance(revision, str) or not revision.strip() or not revision.isprintable():
        raise InputError(f"--against takes a git revision, such as HEAD or v1.2, not {revision!r}.")
    if not file.is_file():
        raise InputError(f"There is no file {file}. Give the model as file.py:function.")
    top = _git(file.resolve().parent, "rev-parse", "--show-toplevel")
    if top.returncode:
        cause = (
            top.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        )
        raise InputError(
            f"{file} is not in a git repository that can be read ({cause}).",
            "Commit it first, or name two files, as in: oddsmith compare old.py new.py",
        )
    root = Path(os.fsdecode(top.stdout.rstrip(b"\r\n"))).resolve()
    checkout = Checkout(root, copy.resolve(), _commit(root, revision.strip()))
    model = PurePosixPath(file.resolve().relative_to(root).as_posix())
    entries = list(_entries(checkout))
    if model not in {each.path for each in entries}:
        raise InputError(
            f"The revision {revision} has no {model}.",
            "Commit the file first, or name a revision that has it.",
        )
    _write(checkout, _fitting(entries, model))
    return checkout


def _git(folder: Path, *words: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    # A hook sets these for its own folder, which need not be the model's.
    variables = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        return subprocess.run(
            ["git", *words], cwd=folder, input=given, capture_output=True, env=variables
        )
    except OSError as error:
        raise InputError(
            f"--against needs git, which cannot be run: {error.strerror}.",
            "Install git, or name two files, as in: oddsmith compare old.py new.py",
        ) from None


def _commit(root: Path, revision: str) -> str:
    """The revision goes to git's input, where no text is an option."""

    def named(name: str) -> list[str]:
        found = _git(root, "cat-file", "--batch-check", given=os.fsencode(name) + b"\n")
        words = found.stdout.decode(errors="replace").split()
        return words if len(words) == 3 and words[2].isdecimal() else []

    # In two steps, since a search such as `:/nerf` would take the suffix for its own text.
    if (found := named(revision)) and (found := named(found[0] + "^{commit}")):
        return found[0]
    raise InputError(
        f"git knows no revision {revision!r} in {root}.",
        "Name a commit, a branch or a tag, such as HEAD, HEAD~1 or main.",
    )


def _entries(checkout: Checkout) -> Iterator[_Entry]:
    listing = _git(checkout.root, "ls-tree", "-r", "-z", "-l", "--full-tree", checkout.commit)
    for line in filter(None, listing.stdout.split(b"\0")):
        about, _, name = line.partition(b"\t")
        (mode, kind, blob, size), path = about.decode().split(), PurePosixPath(os.fsdecode(name))
        if kind == "blob" and size.isdecimal():
            yield _Entry(path, mode, blob, int(size))


def _fitting(entries: list[_Entry], model: PurePosixPath) -> list[_Entry]:
    def need(entry: _Entry) -> tuple[object, ...]:
        is_far = not entry.path.is_relative_to(model.parent)
        return entry.path != model, entry.path.suffix != ".py", is_far, entry.size

    kept, room = [], _MOST_BYTES
    for each in sorted(entries, key=need):
        is_far_art = each.path.suffix.lower() in _MEDIA and each.path.parent != model.parent
        if each.size <= room and not is_far_art:
            kept.append(each)
            room -= each.size
    return kept[:_MOST_FILES]


def _write(checkout: Checkout, entries: list[_Entry]) -> None:
    entries = sorted(entries, key=lambda each: each.mode == _LINK)  # No write goes through a link.
    asked = "".join(f"{each.blob}\n" for each in entries).encode()
    found = _git(checkout.root, "cat-file", "--batch", given=asked)
    if found.returncode:
        cause = found.stderr.decode(errors="replace").strip()
        raise InputError(f"git cannot read the files of {checkout.commit[:8]}: {cause}")
    at = 0
    for each in entries:
        start = found.stdout.index(b"\n", at) + 1
        content, at = found.stdout[start : start + each.size], start + each.size + 1
        path = checkout.copy.joinpath(*each.path.parts)
        if not path.resolve().is_relative_to(checkout.copy):
            continue
        with suppress(OSError, ValueError):  # If the model needs it, loading will say so.
            path.parent.mkdir(parents=True, exist_ok=True)
            if each.mode == _LINK:
                path.symlink_to(os.fsdecode(content))
            else:
                path.write_bytes(content)
