"""The intrinsic for `roll`.

Notation that is known while compiling becomes a constant alias table. Other rolls ask CPython for
the table's entries as they need them: see `runtime/rolling.py`.
"""

from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.ir.model import Value
from oddsmith.compiler.runtime import rolling as runtime
from oddsmith.rules.rolling import draw, table_of


def roll(b: Builder, notation: Value) -> Value:
    by_entry = runtime.branched if b.inference.exact else runtime.sampled
    text = values.known(b, notation)
    if text is values.UNKNOWN:
        return b.run(by_entry, notation)
    try:
        table = table_of(text)
    except (TypeError, ValueError) as error:
        raise b.fail(type(error)) from None
    if b.inference.exact and isinstance(table.values[0], float):
        return b.run(runtime.branched_fraction, notation, values.integer(len(table.values)))
    if b.inference.exact or table.sides:
        return b.run(by_entry, notation)
    constant = b.inference.captured.table
    cuts = constant(b, (draw, text, "cuts"), list(table.cuts), "")
    outcomes = constant(b, (draw, text, "outcomes"), list(table.outcomes), "")
    return b.run(draw, cuts, outcomes)
