"""`oddsmith` with no command: its summary, and `--version`."""

import typer


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from oddsmith.engines.remote.hosts import versions

        print("oddsmith {}, Python {}, NumPy {}".format(*versions()))
        raise typer.Exit


def oddsmith(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Write a game's rules once, as plain Python, and ask anything of them."""
