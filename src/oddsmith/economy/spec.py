"""The economy file's schema, as pydantic models, with validation errors reworded for designers."""

import codecs
import math
import tomllib
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PlainValidator,
    StrictBool,
    Tag,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from oddsmith.economy.arithmetic import Arithmetic, read_arithmetic
from oddsmith.errors import InputError, suggestion
from oddsmith.tables.cells import fold, printable
from oddsmith.tables.grid import decode, read_bytes

MOST_POINTS = 200
_RULE_TAGS = ("<weighted>", "<converted>", "<formula>", "<simulated>")

TomlPath = tuple[str | int, ...]


class Amount(float):
    """A number in the file, which remembers the variable that it was given by, if any."""

    variable: str | None = None


def _literal(given: object) -> float:
    if isinstance(given, bool) or not isinstance(given, int | float) or not abs(given) < 1e300:
        raise ValueError(f"{given!r} is not a number. Write one without quotation marks.")
    return float(given)


def _amount(given: object, info: ValidationInfo) -> Amount:
    variables = info.context or {}
    if not isinstance(given, str) or (given[:1].isdigit() and given not in variables):
        return Amount(_literal(given))
    if given not in variables:
        raise ValueError(f"{given!r} is not under [variables]. {suggestion(given, variables)}")
    amount = Amount(_literal(variables[given]))
    amount.variable = given
    return amount


def _amount_or_column(given: object, info: ValidationInfo) -> Amount | str:
    is_column = isinstance(given, str) and given not in (info.context or {})
    return str(given) if is_column else _amount(given, info)


def _positive(amount: Amount) -> Amount:
    if amount <= 0:
        raise ValueError(f"{amount:g} is not above 0. Give a larger number.")
    return amount


def _weight(amount: Amount) -> Amount:
    if amount < 0:
        raise ValueError("a weight cannot be negative. Where less is better, add invert = true.")
    return amount


def _points(points: list[tuple[Amount, Amount]]) -> list[tuple[Amount, Amount]]:
    if not 2 <= len(points) <= MOST_POINTS:
        raise ValueError(f"a curve needs 2 to {MOST_POINTS} points, such as [[0, 0], [1, 1]].")
    for (left, _), (right, _) in pairwise(points):
        if right <= left:
            raise ValueError(f"x goes from {left:g} to {right:g}. List the points by rising x.")
    return points


def _encoding(name: str) -> str:
    try:
        b"a".decode(name, errors="replace")
    except LookupError:
        raise ValueError(f'{name!r} is no encoding. Give one such as "cp1251".') from None
    return codecs.lookup(name).name


def _missing(given: object) -> float | Literal["skip"]:
    if isinstance(given, str) and given != "skip":
        raise ValueError('give a number, or "skip" to leave those rows out.')
    return "skip" if given == "skip" else _literal(given)


def _as_texts(given: object) -> list[str]:
    return [str(each) for each in (given if isinstance(given, list) else [given])]


Plain = Annotated[float, PlainValidator(_literal)]
AmountField = Annotated[Amount, PlainValidator(_amount)]
Positive = Annotated[AmountField, AfterValidator(_positive)]
PointsField = Annotated[list[tuple[AmountField, AmountField]], AfterValidator(_points)]
Texts = Annotated[list[str], BeforeValidator(_as_texts)]


class SpecSection(BaseModel):
    """A table of the file. An unknown key is an error, since it is most likely a typo."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)
    alternatives: ClassVar[tuple[str, ...]] = ()  # If any, exactly one of them must be given.

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object) -> object:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"{key!r} is no setting here. {suggestion(key, cls.model_fields)}")
        return given

    @model_validator(mode="after")
    def _one_alternative(self) -> Self:
        keys = self.alternatives
        if keys and sum(getattr(self, key) is not None for key in keys) != 1:
            raise ValueError(f"give exactly one of: {', '.join(keys)}.")
        return self


class Curve(SpecSection):
    points: PointsField | None = None
    spline: PointsField | None = None
    power: Positive | None = None
    polynomial: Annotated[list[AmountField], Field(min_length=1, max_length=20)] | None = None

    alternatives = ("points", "spline", "power", "polynomial")


class Factor(SpecSection):
    column: str
    scale: Literal["linear", "log", "rank"] = "linear"
    range: tuple[AmountField, AmountField] | None = None
    curve: Curve | None = None
    invert: StrictBool = False

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: object) -> object:
        return {"column": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _usable_range(self) -> Self:
        if self.range and self.scale == "rank":
            raise ValueError("ranks have no fixed range. Remove range, or choose another scale.")
        if self.range and not (0 if self.scale == "log" else -math.inf) < self.range[0]:
            raise ValueError("a log scale has no place for 0 or less. Start the range above 0.")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("the range must go from a lower number to a higher one.")
        return self


class WeightedFactor(Factor):
    weight: Annotated[AmountField, AfterValidator(_weight)] = Amount(1)


class PricedSpec(SpecSection):
    income_per_hour: Positive | None = None
    lifetime_income: Positive | None = None


class Weighted(PricedSpec):
    """A weighted average of factors, mapped into a range."""

    range: tuple[AmountField, AmountField]
    factors: Annotated[list[WeightedFactor], Field(min_length=1)]
    round: Positive | None = None

    @model_validator(mode="after")
    def _some_weight(self) -> Self:
        if not any(factor.weight for factor in self.factors):
            raise ValueError("every weight is 0. Give at least one factor a weight above 0.")
        return self


class Segments(SpecSection):
    points: PointsField


class Growth(SpecSection):
    start: Annotated[Amount | str, PlainValidator(_amount_or_column)]
    linear: AmountField | None = None
    power: AmountField | None = None
    exponential: Positive | None = None

    alternatives = ("linear", "power", "exponential")


class Converted(PricedSpec):
    """A curve on one column's raw values."""

    column: str
    curve: Segments | None = None
    growth: Growth | None = None
    round: Positive | None = None

    alternatives = ("curve", "growth")


def _arithmetic(given: object, info: ValidationInfo) -> Arithmetic:
    return read_arithmetic(given, info.context or {})


class Formula(PricedSpec):
    """Arithmetic on columns and variables."""

    formula: Annotated[Arithmetic, PlainValidator(_arithmetic)]
    round: Positive | None = None


class BalanceOptions(SpecSection):
    items: str | None = None
    bots: str | None = None
    maximize: str | None = None
    minimize: str | None = None
    effort: Annotated[float, Field(gt=0)] | None = None


class Simulated(SpecSection):
    """A metric of a model that is run with each row's columns, or with `balance` a row's worth."""

    model: str
    metric: str | None = None
    trials: Annotated[int, Field(strict=True, ge=2)] = 10_000
    params: dict[str, Any] = {}
    balance: Annotated[
        BalanceOptions | None, BeforeValidator(lambda it: {} if it is True else it)
    ] = None

    @model_validator(mode="after")
    def _measures_one_thing(self) -> Self:
        if self.balance and (others := self.model_fields_set & {"metric", "trials"}):
            raise ValueError(f"balance measures worth in its own way. Remove {min(others)}.")
        return self


def _kind_of_rule(given: object) -> str:
    """Picks a rule's model by its keys, so that errors are reported against that one alone."""
    keys = set(given) if isinstance(given, dict) else set()
    if "formula" in keys:
        return "<formula>"
    if keys & {"model", "metric", "balance"}:
        return "<simulated>"
    is_converted = keys & {"column", "curve", "growth"} and "factors" not in keys
    return "<converted>" if is_converted else "<weighted>"


Rule = Annotated[
    Annotated[Weighted, Tag("<weighted>")]
    | Annotated[Converted, Tag("<converted>")]
    | Annotated[Formula, Tag("<formula>")]
    | Annotated[Simulated, Tag("<simulated>")],
    Discriminator(_kind_of_rule),
]


class Fit(PricedSpec):
    factors: Annotated[list[Factor], Field(min_length=1)]
    form: Literal["sum", "product"] | None = None
    tolerance: Positive = Amount(0.25)


class ColumnSpec(SpecSection):
    units: dict[str, Plain] = {}
    values: dict[str, Plain] = {}
    missing: Annotated[float | Literal["skip"], PlainValidator(_missing)] | None = None


class TableSpec(SpecSection):
    source: str
    key: str | None = None
    sheet: str | None = None
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    decimal: Literal[".", ","] | None = None
    where: dict[str, Texts] = {}
    skip: Texts = []
    columns: dict[str, ColumnSpec] = {}
    derive: dict[str, Rule] = {}
    fit: dict[str, Fit] = {}

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        for names in (self.columns, self.derive, self.fit):
            _check_distinct(names)
        return self


class EconomySpec(SpecSection):
    variables: dict[str, Plain] = {}
    tables: Annotated[dict[str, TableSpec], Field(min_length=1)]

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        _check_distinct(self.tables)
        return self


def _check_distinct(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if not fold(name) or printable(name) != name:
            raise ValueError(f"{name!r} is no name. Give one that can be read.")
        if (first := seen.setdefault(fold(name), name)) != name:
            raise ValueError(f"{first!r} and {name!r} count as the same name. Rename one.")


def read_spec(path: Path) -> EconomySpec:
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods"):
        raise InputError(
            f"{path} is a table, not an economy file. To write one for it, run: "
            f"oddsmith economy init {path}"
        )
    return parse_spec(decode(path, read_bytes(path))[0], path)


def parse_spec(text: str, path: Path) -> EconomySpec:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path.name} is not valid TOML: {error}. Mend that line. Text needs straight "
            "quotation marks, paths need / and not \\, and { … } must stay on one line."
        ) from error
    variables = document.get("variables")
    try:
        return EconomySpec.model_validate(
            document, context=variables if isinstance(variables, dict) else {}
        )
    except ValidationError as error:
        lines = dict.fromkeys(f"{path.name}{_error_text(each)}" for each in error.errors())
        raise InputError("\n".join(list(lines)[:8])) from error


def dotted(path: TomlPath) -> str:
    """`tables.weapons.derive.cost.factors[2].weight`, counting from 1 as people do."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path)
    return "".join(parts).removeprefix(".")


def _error_text(error: ErrorDetails) -> str:
    """One of pydantic's errors, as a place in the file and a remedy."""
    path = tuple(p for p in error["loc"] if p not in _RULE_TAGS)
    match error["type"]:
        case "value_error":
            reason = str(error["ctx"]["error"])
        case "missing" if isinstance(path[-1], str):
            path, reason = path[:-1], f"{path[-1]!r} is missing. Add it."
        case "missing" | "tuple_type" | "too_long" if "polynomial" not in path:
            path = path[:-1] if error["type"] == "missing" else path
            reason = "give a pair of numbers, such as [0, 1]."
        case "model_type" | "dict_type":
            reason = "give a [section], or settings in braces: { name = value }."
        case "too_short":
            reason = "this is empty. Give at least one."
        case _:
            reason = f"{error['msg'].replace('Input should', 'this should')}."
    return f", {dotted(path)}: {reason}" if path else f": {reason}"
