"""Tells the designer's code from libraries, and finds the designer's line behind an event."""

import traceback
from functools import cache
from pathlib import Path
from types import FrameType

from oddsmith.compiler.contract import Place
from oddsmith.compiler.frontend.analysis.source import is_library

_PACKAGE = Path(__file__).parents[2]


@cache
def is_users(file: str) -> bool:
    path = Path(file)
    if path.is_relative_to(_PACKAGE):
        return path.is_relative_to(_PACKAGE / "examples")
    return not is_library(file) and not {"site-packages", "dist-packages"} & set(path.parts)


def place_of_frame(frame: FrameType | None) -> Place | None:
    """The designer's innermost line among `frame` and its callers."""
    while frame is not None:
        if _has_users_source(frame):
            return Place(frame.f_code.co_filename, frame.f_lineno)
        frame = frame.f_back
    return None


def places_of_error(error: BaseException) -> list[Place]:
    """The designer's lines that led to `error`, outermost first."""
    return [
        Place(frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if _has_users_source(frame)
    ]


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def quoted(place: Place | None) -> str:
    """A line to put under a message."""
    return f"\n  {place}: {place.source}".removesuffix(": ") if place else ""


def _has_users_source(frame: FrameType) -> bool:
    # Dataclasses and named tuples generate their methods from a "<string>".
    return frame.f_code.co_filename != "<string>" and is_users(frame.f_code.co_filename)
