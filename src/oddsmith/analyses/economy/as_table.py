"""What `table("shop.toml")` gives a model: an economy's items, with their derived prices."""

import os
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from oddsmith.analyses.economy.simulating import simulator_with
from oddsmith.economy.overrides import changed_spec, main_settings
from oddsmith.economy.pricing import TablePricer
from oddsmith.economy.results import PricedEconomy
from oddsmith.economy.spec import EconomySpec, Simulated, read_spec
from oddsmith.errors import InputError, OddsmithError, suggestion
from oddsmith.files import current_drafts, drafts
from oddsmith.processes import Child
from oddsmith.rules.table import TableRead
from oddsmith.tables.cells import fold
from oddsmith.tables.records import records_of

_UNDER_WAY = "ODDSMITH_PRICING"  # The tables that the processes above this one are pricing.


class _Request(NamedTuple):
    path: Path
    table: str
    text: Collection[str]
    changes: Mapping[str, Any]


def read_economy(
    path: Path, sheet: str | None, text: Collection[str], changes: Mapping[str, Any]
) -> TableRead:
    """`sheet` names one of its tables. `changes` are to its settings, or to items' cells."""
    spec = read_spec(path)
    request = _Request(path, _table_named(path, spec, sheet), text, changes)
    rules = spec.tables[request.table].derive.values()
    price = _priced_apart if any(isinstance(each, Simulated) for each in rules) else _priced
    columns, files, notes = price(request)
    settings = main_settings(spec, request.table)
    named = {f"{path.stem.partition('.')[0]}.{name}": value for name, value in settings.items()}
    return TableRead(records_of(columns), files, notes, named)


def _table_named(path: Path, spec: EconomySpec, sheet: str | None) -> str:
    if sheet is None and len(spec.tables) > 1:
        raise InputError(
            f"{path.name} has the tables {', '.join(spec.tables)}. Name one, as in "
            f'table("{path.name}", sheet="{next(iter(spec.tables))}").'
        )
    for name in spec.tables:
        if sheet is None or fold(name) == fold(sheet):
            return name
    raise InputError(f"{path.name} has no table {sheet!r}. {suggestion(str(sheet), spec.tables)}")


def _priced(request: _Request) -> tuple[dict[str, list[Any]], list[Path], list[str]]:
    path, simulator = request.path, simulator_with(seed=0, threads=None)
    spec, cells = changed_spec(path, read_spec(path), request.changes)
    # A cell may be in another of its tables, which the model reads with a call of its own.
    names = list(spec.tables) if cells else [request.table]
    pricers = {name: TablePricer(path, name, spec.tables[name], simulator) for name in names}
    for name, value in cells.items():
        item, _, column = name.partition(".")[2].rpartition(".")
        if not sum(each.override(name, item, column, value) for each in pricers.values()):
            stem = name.partition(".")[0]
            known = [f"{stem}.{each}" for each in main_settings(spec, request.table)]
            raise InputError(
                f"{name} is no variable, weight or item's cell of {path.name}. "
                f"{suggestion(name, known)}"
            )
    pricer = pricers[request.table]
    table = pricer.price()
    written = {table.names[table.source.header(it)]: table.source.texts(it) for it in request.text}
    sources = PricedEconomy(path, spec, [table], [], []).sources
    return table.columns | written, sources, pricer.notes


def _priced_apart(request: _Request) -> Any:
    """A simulated column loads a model of its own, which cannot be done while another loads."""
    own = f"{request.path.resolve()}:{request.table}"
    if own in (above := os.environ.get(_UNDER_WAY, "")).splitlines():
        raise InputError(
            f"{request.path.name} has a simulated column whose model reads {request.path.name}, so "
            "each needs the other. Have that model read the source table instead."
        )
    with closing(Child("exec", _serve, request, current_drafts(), f"{above}\n{own}")) as child:
        child.start()
        try:
            answer = child.receive()
        except (EOFError, OSError):
            raise InputError(f"Pricing failed. Try: oddsmith economy {request.path}") from None
    if isinstance(answer, OddsmithError):
        raise answer
    return answer


def _serve(parent: Any, request: _Request, unsaved: Any, under_way: str) -> None:
    os.environ[_UNDER_WAY] = under_way
    try:
        with drafts(unsaved):
            parent.send(_priced(request))
    except OddsmithError as error:
        parent.send(error)
