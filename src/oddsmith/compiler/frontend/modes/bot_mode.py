"""What lowering does differently for a game with bots: see `runtime/play`.

Decisions become calls of `turns.decide`. In a game with no `sees`, shuffles hide their cards and
reads reveal them. The primitives here fold on the roster, so a build holds only the bots it needs.
"""

from functools import partial
from typing import Any

from oddsmith.compiler.contract import BotKind, Cause
from oddsmith.compiler.frontend.core import captured, memory, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import CallArguments
from oddsmith.compiler.frontend.modes.digests import digest, joined
from oddsmith.compiler.frontend.operations import observations
from oddsmith.compiler.ir.model import Value, Word
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.runtime import choosing, primitives
from oddsmith.compiler.runtime.digests import text_number
from oddsmith.compiler.runtime.play import experiments, hidden_cards, turns, views
from oddsmith.rules import chance, decisions

_EVERYWHERE: dict[Any, Any] = {
    primitives.item: hidden_cards.look,
    decisions.each_once: choosing.listed_once,
    decisions.mark_round: turns.mark_round,
}
_WITH_HIDDEN_CARDS: dict[Any, Any] = {
    chance.shuffle: hidden_cards.shuffle,
    chance.deal: hidden_cards.sample,
}


_OWN_CHANCE = (hidden_cards.__file__, experiments.__file__)


def rigged(b: Builder, thing: Any, given: CallArguments) -> CallArguments:
    """The arguments of a call, with the cards arranged for an experiment if it deals them."""
    is_deal = thing in (chance.shuffle, chance.sample, chance.choice) and given.positional
    if not is_deal or b.frame.routine.scope.file in (*_OWN_CHANCE, chance.__file__):
        return given
    cards, *others = given.positional
    if thing is chance.shuffle:
        b.run(experiments.rig_shuffle, cards)
    elif thing is chance.choice:
        cards = b.run(experiments.rigged_choice, cards)
    elif len(count := [*others, *given.named.values()]) == 1:
        cards = b.run(experiments.rigged_sample, cards, *count)
    return given._replace(positional=[cards, *others])


def replacement_for(b: Builder, thing: Any) -> Any:
    if thing in _WITH_HIDDEN_CARDS and b.frame.routine.scope.file not in _OWN_CHANCE:
        return _WITH_HIDDEN_CARDS[thing] if b.game.hides_cards.read(b.instance) else thing
    return _EVERYWHERE.get(thing, thing)


def decide(b: Builder, options: Value, player: Value, sees: Value, name: Value) -> Value:
    if not observations.is_left_out(b, sees):
        b.game.gives_sees.set(True)
    elif (
        b.inference.secrets
        or b.game.roster.is_watched
        or b.game.kinds & {BotKind.SEARCH, BotKind.LEARNED}
    ):
        b.game.hides_cards.set(True)
    deciding = turns.decide_in_experiment if b.game.roster.is_experiment else turns.decide
    return b.run(deciding, options, player, sees, name)


# The primitives.


def seats(b: Builder, kind: Value) -> Value:
    """Whether the roster has a bot of this kind. Search cannot play a game that gives `sees`."""
    wanted = values.known(b, kind)
    is_barred = wanted == BotKind.SEARCH and b.game.gives_sees.read(b.instance)
    return values.boolean(int(wanted in b.game.kinds and not is_barred))


def is_watched(b: Builder) -> Value:
    return values.boolean(int(b.game.roster.is_watched))


def is_experiment(b: Builder) -> Value:
    return values.boolean(int(b.game.roster.is_experiment))


def ask_bot(b: Builder, number: Value, decision: Value) -> Value:
    """Call the designer's bot that has this place in the roster, by a chain of tests."""
    bots = list(enumerate(b.game.roster.bots))

    def ask(position: int) -> Value:
        if position == len(bots):
            raise b.stop(Cause.BEYOND, "a bot that is not seated")
        _, bot = bots[position]
        if bot.kind is not BotKind.OWN:
            return ask(position + 1)
        is_it = b.op(Op.EQ, *number.words, position)
        return b.either(is_it, partial(answer, position), partial(ask, position + 1))

    def answer(position: int) -> Value:
        _, bot = bots[position]
        named = {
            name: memory.get_field(b, captured.read_root(b, root), "value")
            for name, root in bot.own_among(b.program.arguments).items()
        }
        named |= {name: b.constant(value, name) for name, value in bot.settings.items()}
        function = b.constant(bot.function, f"the bot {bot.name}")
        return b.call(function, CallArguments([decision], named))

    return ask(0)


def view_of(b: Builder, sees: Value) -> Value:
    """A digest of what the player knows."""
    known = observations.live_variables(b) if observations.is_left_out(b, sees) else {"": sees}
    mixed: Word = text_number(" ".join(sorted(known)))
    for name in sorted(known):
        b.run(views.renew_budget)
        mixed = joined(b, mixed, digest(b, known[name], values.integer(0)))
    return values.integer(mixed)


known_to_player, variable = observations.known_to_player, observations.variable
