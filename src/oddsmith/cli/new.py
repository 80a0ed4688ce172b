"""`oddsmith new`."""

from pathlib import Path
from typing import Annotated

import typer


def new(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="An example. Leave it out to list them.")
    ] = None,
    folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path(),
) -> None:
    """Copy an example, as a starting point."""
    from oddsmith.catalogue.gallery import all_examples, example_named
    from oddsmith.commands import command_text

    if name is None:
        width = max(map(len, all_examples()))
        for each in all_examples().values():
            print(f"{each.name:{width}}  {each.question}")
        print("\nTo copy one: oddsmith new NAME")
        return
    example = example_named(name)
    for path in example.copy_to(folder):
        print(f"Wrote {path}")
    words = (
        ["oddsmith", *example.commands[0]] if example.commands else ["python", example.file.name]
    )
    opening = "Try" if folder == Path() else f"In {folder}, try"
    print(f"{opening}: {command_text(words)}")
