"""Intrinsics for chance and choice, which become instructions of their own.

All randomness comes from the trial's stream. So seeding does nothing but leave a note for the user,
and every generator that a model makes is the same one.
"""

import random
from collections.abc import Callable

from oddsmith.compiler.frontend.core import debug_names, values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING
from oddsmith.compiler.frontend.intrinsics import builtin_calls
from oddsmith.compiler.frontend.modes import bot_mode, exact_mode, hand_mode
from oddsmith.compiler.ir.model import DecisionInfo, Value
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import NONE, STR
from oddsmith.compiler.runtime.numpy import generators
from oddsmith.rules.decisions import Sees

_GENERATOR = random.Random.__new__(random.Random)  # Stands for any that the model makes.


def below(b: Builder, bound: Value) -> Value:
    return values.integer(
        b.op(
            Op.DRAW, *builtin_calls.as_index(b, bound).words, detail=debug_names.named_variables(b)
        )
    )


def unit(b: Builder) -> Value:
    return values.real(b.op(Op.UNIT))


def decide(b: Builder, options: Value, player: Value, sees: Value, name: Value) -> Value:
    notes, secrets = b.program.notes, b.inference.secrets
    in_the_open = values.known(b, sees) is Sees.EVERYTHING
    notes.chooses = True
    b.inference.chooses.set(True)
    b.inference.chooses_openly.set(in_the_open or b.inference.chooses_openly.value)
    notes.first_choice.setdefault(in_the_open and not (secrets and b.inference.exact), b.place)
    if len(notes.first_choice) > 1:
        raise b.refuse("choose() both with and without `sees`", "give `sees` at all or at none")
    if name.type is not STR:
        raise b.refuse("a decision whose name is not a string", "name it with a string")
    if b.inference.game:
        return bot_mode.decide(b, options, player, sees, name)
    if secrets:
        return hand_mode.decide_for_best_play(b, options, builtin_calls.as_index(b, player), name)
    if b.inference.exact and not in_the_open:
        return exact_mode.decide_with_view(
            b, options, builtin_calls.as_index(b, player), sees, name
        )
    [count] = builtin_calls.length(b, options).words
    operands = count, *builtin_calls.as_index(b, player).words, *name.words
    detail = DecisionInfo(
        options, name, None if in_the_open else sees, debug_names.named_variables(b)
    )
    return values.integer(b.op(Op.CHOOSE, *operands, detail=detail))


def seed(b: Builder, a: Value = NOTHING, version: Value = NOTHING) -> Value:
    b.program.notes.seeds = b.program.notes.seeds or b.place
    return NOTHING


def numpy_seed(b: Builder, seed: Value = NOTHING) -> Value:
    if seed.type != NONE:
        b.program.notes.seeds = b.program.notes.seeds or b.place
    return NOTHING


def numpy_generator(cls: type) -> Callable[..., Value]:
    def make(b: Builder, seed: Value = NOTHING) -> Value:
        made = b.constant(generators.STAND_INS[cls], "")
        if seed.type != made.type:
            numpy_seed(b, seed)
        return made

    return make


def generator(b: Builder, x: Value = NOTHING) -> Value:
    if x.type != NONE:
        seed(b)
    return values.static(_GENERATOR)
