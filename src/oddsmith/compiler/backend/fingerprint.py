"""A digest of all that a compiled model's results depend on, as a key for stored results.

That is its LLVM text, its loaded data, its strings and the functions that it asks CPython for.
"""

import hashlib
import sys
from collections.abc import Mapping
from enum import EnumType

from oddsmith.compiler.backend.image import Image
from oddsmith.compiler.backend.module import Module
from oddsmith.compiler.ir.model import HostCall, Labels
from oddsmith.compiler.ir.types import Static, leaves


def fingerprint(module: Module, arguments: Mapping[str, object]) -> str:
    labels = Labels(module.labels)  # Strings made by trials are left out: their order is chance.
    image = Image(module, arguments, labels)
    calls = [_described(call) for call in module.host_calls]
    parts = module.text, image, labels.texts, calls, sys.version_info[:2]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _described(call: HostCall) -> object:
    kinds = [leaf for argument in call.arguments for leaf in leaves(argument)]
    held = [of.value if isinstance(of, Static) else getattr(of, "cls", None) for of in kinds]
    enums = [each for each in held if isinstance(each, EnumType)]
    members = [f"{m} {m!s} {m!r}" for each in enums for m in each.__members__.values()]  # type: ignore[var-annotated]
    return _identity(call.function), [*map(str, kinds)], members


def _identity(thing: object) -> object:
    """A function by its name and what it closes over, such as the name of a string's method."""
    if not callable(thing):
        return repr(thing)
    cells = getattr(thing, "__closure__", None) or ()
    return getattr(thing, "__qualname__", ""), [_identity(cell.cell_contents) for cell in cells]
