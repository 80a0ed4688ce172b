"""What a model's page keeps in its address."""

from typing import Self

from pydantic import BaseModel, ValidationError


class View(BaseModel):
    function: str | None = None
    controls: dict[str, str] = {}
    more: str = ""
    bots: str | None = None
    tab: str = "Answer"

    @classmethod
    def read(cls, text: str) -> Self | None:
        """None for an address that has no view, or a damaged one."""
        try:
            return cls.model_validate_json(text)
        except ValidationError:
            return None

    def __str__(self) -> str:
        return self.model_dump_json(exclude_defaults=True)
