"""What a model's page keeps in its address."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError

from oddsmith.analyses.playtest.variants import MOST_GAMES
from oddsmith.compiler.runtime.play.control import MOST_SEATS

_Seat = Annotated[int, Field(ge=0, lt=MOST_SEATS)]


class Played(BaseModel):
    """A person's game. The bots' moves and the luck follow from these."""

    seat: _Seat = 0
    rivals: dict[_Seat, str] = {}
    game: Annotated[int, Field(ge=0, le=MOST_GAMES)] | None = None
    moves: list[str] = []


class View(BaseModel):
    function: str | None = None
    controls: dict[str, str] = {}
    more: str = ""
    bots: str | None = None
    tab: str = "Answer"
    played: Played = Played()

    @classmethod
    def read(cls, text: str) -> Self | None:
        """None for an address that has no view, or a damaged one."""
        try:
            return cls.model_validate_json(text)
        except ValidationError:
            return None

    def __str__(self) -> str:
        return self.model_dump_json(exclude_defaults=True)
