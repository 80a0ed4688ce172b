"""What a bot observes in a game that gives no `sees`: the model's variables at the decision.

The functions that lead to a decision are inlined, so that their variables are in `b.env` there. A
variable that a designer's bot reads by name is kept alive past the model's last use of it.
"""

from functools import cache

from oddsmith.compiler.contract import Cause
from oddsmith.compiler.frontend.analysis.secrecy.findings import Cover, read_by_bot
from oddsmith.compiler.frontend.core import debug_names, memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, UNSET, Frame
from oddsmith.compiler.ir.model import NamedValues, Value
from oddsmith.compiler.runtime import histories
from oddsmith.compiler.runtime.play import memories
from oddsmith.compiler.runtime.play import variables as runtime
from oddsmith.rules.decisions import Sees

# Marks the copy of a variable that a bot reads, which is kept when the model has done with its own.
KEPT = ".kept "


def is_left_out(b: Builder, sees: Value) -> bool:
    return values.known(b, sees) is Sees.EVERYTHING


def keep_if_asked(b: Builder, name: str, value: Value) -> None:
    game, frame = b.inference.game, b.frame
    is_deciding = (
        game and frame.is_users and b.inference.deciding[frame.routine.scope].read(b.instance)
    )
    if is_deciding and name in b.game.asked.read(b.instance):
        b.env[frame.site, KEPT + name] = UNSET if values.holds_generator(value.type) else value


def live_variables(b: Builder) -> NamedValues:
    """In a game with hands, those that all may see, with a face-down pile as its size."""
    _bring_callers_here(b)
    if not b.inference.secrets:
        return debug_names.held_variables(b)
    found: NamedValues = {}
    for (site, name), held in list(b.env.items()):
        if not (frame := site.frame) or not frame.is_users or name.startswith("."):
            continue
        if (cover := _cover(b, frame, name)) is not Cover.ALL and not _is_among(held, found):
            if name in frame.routine.scope.boxed:
                held = memory.get_field(b, held, "value")
            held = values.without_unbound(b, held, lambda: NOTHING)
            shown = f"{frame.routine.scope.name}.{name}" if name in found else name
            found[shown] = b.run(histories.size_of_pile, held) if cover else held
    return found


def _is_among(value: Value, found: NamedValues) -> bool:
    return any(value.type.pointers) and value in found.values()


def _cover(b: Builder, frame: Frame, name: str) -> Cover:
    secrets = b.inference.secrets
    return secrets.cover_of(frame.routine.scope.file, frame.line, name) if secrets else Cover.NONE


def check_readable(b: Builder, cls: type, name: str) -> None:
    """Stop a designer's bot that reads a secret attribute. The rules may run the same code."""
    secrets = b.inference.secrets
    if secrets and b.inference.game and secrets.fields.get((cls, name)) is Cover.ALL:
        b.run(memories.check_not_in_bot, values.literal(b, read_by_bot(name)))


def known_to_player(b: Builder, sees: Value) -> Value:
    """What a designer's bot finds in `.sees`: the game's own value, or the variables asked for."""
    if not is_left_out(b, sees):
        return sees
    _bring_callers_here(b)
    found: NamedValues = {}
    for frame in (each for each in b.frame.chain() if each.is_users):
        for name in sorted(b.game.asked.read(b.instance) - found.keys()):
            if _cover(b, frame, name) is Cover.ALL:
                found[name] = values.static(runtime.Secret)
            elif name in frame.routine.scope.boxed:
                found[name] = memory.get_field(b, b.env[frame.site, name], "value")
            elif held := b.env.get((frame.site, KEPT + name)):
                found[name] = held
    if any(any(each.type.pointers) for each in found.values()):
        b.game.hides_cards.set(True)
    return values.struct(b, _class_with(tuple(found)), list(found.values()))


def holds_variables(cls: type) -> bool:
    return issubclass(cls, runtime.VariablesInRegisters)


def lookup(b: Builder, sees: Value, name: str) -> Value:
    """A variable that a bot reads, which may be unbound.

    The first read of a name has the model lowered again, so as to keep that variable.
    """
    asked = b.game.asked
    asked.set(asked.value | {name})
    names = values.class_of(sees.type)._fields  # type: ignore[attr-defined]
    held = dict(zip(names, values.parts(sees))).get(name, UNSET)
    if values.known(b, held) is runtime.Secret:
        raise b.stop(Cause.UNCLEAR, read_by_bot(name))
    return held


def variable(b: Builder, sees: Value, name: Value, otherwise: Value) -> Value:
    if not isinstance(wanted := values.known(b, name), str):
        raise b.refuse("reading `.sees` by a name that varies", 'spell it out: sees["score"]')
    return values.without_unbound(b, lookup(b, sees, wanted), lambda: otherwise)


def _bring_callers_here(b: Builder) -> None:
    """Have the model's functions on this call chain inlined from the next pass on."""
    for frame in b.frame.chain():
        b.inference.deciding[frame.routine.scope].set(True)
        for loop in frame.pile_loops:
            b.inference.deciding[loop].set(True)


@cache
def _class_with(names: tuple[str, ...]) -> type:
    return type("Variables", (runtime.VariablesInRegisters,), {"_fields": names})
