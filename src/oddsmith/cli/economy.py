"""`oddsmith economy`, with `init` and `pull`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup


class _PriceByDefault(TyperGroup):
    """Takes `economy shop.toml` for `economy price shop.toml`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in self.commands and args[0] not in ctx.help_option_names:
            args = ["price", *args]
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_PriceByDefault,
    no_args_is_help=True,
    help="Price the items of your tables, and check the prices.\n\n"
    "oddsmith economy FILE.toml takes --xlsx OUT.xlsx, --report OUT.html, --export FOLDER and "
    "--json. For all its options, see oddsmith economy price --help.",
)

EconomyFile = Annotated[Path, typer.Argument(metavar="FILE.toml", help="The economy file.")]


@app.command()
def price(
    file: EconomyFile,
    xlsx: Annotated[Path | None, typer.Option(help="Write a workbook of live formulas.")] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report.")] = None,
    export: Annotated[
        Path | None, typer.Option(help="Write CSV and JSON for a game engine into this folder.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
    seed: Annotated[int, typer.Option(help="For simulated columns.")] = 0,
    threads: Annotated[int | None, typer.Option(help="How many cores, if not all.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a workbook whose edits were not pulled.")
    ] = False,
) -> None:
    """Work out and check the prices. The word `price` can be left out."""
    from oddsmith.analyses.economy import api

    prices, written = api.price(file, seed=seed, threads=threads), []
    if xlsx:
        prices.save_workbook(xlsx, force=force)
        written.append(xlsx)
    if report:
        prices.save_report(report)
        written.append(report)
    if export:
        written += prices.export(export)
    print(json.dumps(prices.to_json()) if as_json else prices)
    for path in written:
        print(f"Wrote {path}", file=sys.stderr)


@app.command()
def init(
    table: Annotated[Path, typer.Argument(help="A .csv, .tsv, .xlsx, .xls or .ods file of items.")],
    out: Annotated[Path | None, typer.Option(help="The file to write, if not TABLE.toml.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The workbook's sheet.")] = None,
) -> None:
    """Write a starting economy file for a table."""
    from oddsmith.analyses.economy.api import init_economy
    from oddsmith.economy.starter import omissions

    path = init_economy(table, out=out, sheet=sheet)
    for omission in omissions(path.read_text(encoding="utf-8")):
        print(omission)
    print(f"Wrote {path}. Adjust its range and weights, then run: oddsmith economy {path}")


@app.command()
def pull(
    file: EconomyFile,
    workbook: Annotated[Path, typer.Argument(metavar="WORKBOOK.xlsx", help="The edited workbook.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Write without asking.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Where both sides changed, take the workbook's value.")
    ] = False,
) -> None:
    """Bring a workbook's edits back into the economy file and its tables."""
    from oddsmith.analyses.economy.api import pull_economy
    from oddsmith.analyses.economy.text import pull_text

    found = pull_economy(file, workbook, force=force)
    print(pull_text(found))
    if found.changes and (yes or _agrees()):
        for path in found.apply():
            print(f"Wrote {path}")
    elif found.changes:
        print("Nothing was written. To write without being asked, add --yes.")
    raise typer.Exit(1 if found.left else 0)


def _agrees() -> bool:
    try:
        return typer.confirm("Write these changes?")
    except typer.Abort:
        print()
        return False
