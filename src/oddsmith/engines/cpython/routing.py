"""Patches `random`, and every other source of chance, to draw from the running trial's stream."""

import logging
import random
import secrets
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache, partial
from types import ModuleType
from typing import Any

import numpy as np

from oddsmith.compiler.contract import Difference
from oddsmith.engines.cpython.numpy_routing import GLOBAL_GENERATOR, NumpyRouting
from oddsmith.engines.models.patches import patch
from oddsmith.engines.models.user_code import is_users, place_of_frame
from oddsmith.engines.notes import Observations
from oddsmith.rules import chance, decisions, stream
from oddsmith.rules.stream import Stream

_PYTHONS_GENERATOR = random.random.__self__  # type: ignore[attr-defined]
_seed_pythons, _pythons_state = random.seed, random.getstate
_seed_legacy = np.random.RandomState.seed
_randbelow, _sleep = secrets.randbelow, time.sleep
_PYTHONS_METHODS = dict(vars(random.Random))
_PRIMITIVES = ("random", "getrandbits", "seed")
_CHANCE_MODULES = ("random", "secrets", "numpy", "scipy", "oddsmith")


def is_chance(value: Any) -> bool:
    """Whether using `value` might draw a random number."""
    value = getattr(value, "__func__", value) if isinstance(value, staticmethod) else value
    owner = getattr(value, "__self__", value) if callable(value) else value
    module = owner.__name__ if isinstance(owner, ModuleType) else getattr(owner, "__module__", "")
    is_example = str(module).startswith("oddsmith.examples")
    is_generator = isinstance(owner, random.Random | np.random.Generator | np.random.RandomState)
    return is_generator or (str(module).partition(".")[0] in _CHANCE_MODULES and not is_example)


class _Method:
    """A method of `Random`, which draws from the trial's stream.

    A subclass that overrides one keeps Python's own versions of the rest, as they call each other.
    """

    def __init__(self, name: str, routed: Callable[..., Any]) -> None:
        self._routed = routed
        self._pythons = None if name in _PRIMITIVES else _PYTHONS_METHODS.get(name)

    def __get__(self, generator: object, cls: type) -> Callable[..., Any]:
        if generator is None:
            return lambda _, *given, **named: self._routed(*given, **named)
        if self._pythons and _changes_draws(cls):
            return partial(self._pythons, generator)
        return self._routed


@lru_cache(maxsize=64)
def _changes_draws(cls: type) -> bool:
    own = cls.__mro__[: cls.__mro__.index(random.Random)]
    drawing = {*chance.FUNCTIONS, "_randbelow"} - {"seed"}
    return any(
        name in drawing and getattr(method, "__module__", "random") != "random"
        for base in own
        for name, method in vars(base).items()
        if not isinstance(method, _Method)
    )


class Routing:
    def __init__(self, observed: Observations, stack: ExitStack, overrides: dict[str, Any]) -> None:
        self._observed = observed
        self._functions = chance.FUNCTIONS | overrides | {"seed": self._ignore_seed}
        self._decide = decisions.decide
        patch(stack, stream, "active", None)
        patch(stack, decisions, "decide", self._note_decision)
        for name, function in self._functions.items():
            patch(stack, random, name, function)
            patch(stack, random.Random, name, _Method(name, function))
            if name in vars(random.SystemRandom):
                patch(stack, random.SystemRandom, name, _Method(name, function))
        patch(stack, random.Random, "setstate", self._note_copy)
        patch(stack, random, "getstate", _stream_position)
        patch(stack, random, "setstate", self._set_stream_position)
        patch(stack, secrets, "choice", chance.choice)
        patch(stack, secrets, "randbelow", chance.randbelow)
        patch(stack, secrets, "randbits", chance.getrandbits)
        patch(stack, time, "sleep", _skip_sleep)
        self._numpy = NumpyRouting(stack, self._ignore_seed, self._note_copy)
        self.numpy_generators = [self._numpy.generator, self._numpy.random_state]
        # Where NumPy's generators get their entropy when they are given no seed.
        patch(stack, np.random.bit_generator, "randbits", chance.getrandbits)

    def stand_in(self, value: Any) -> Any:
        """For a function that the model took from `random` before the trials began."""
        if value is _randbelow:
            return chance.randbelow
        if value is _sleep:
            return staticmethod(_skip_sleep)
        if callable(value) and isinstance(getattr(value, "__self__", None), random.Random):
            function = self._functions.get(value.__name__)
            cls: Any = type(value.__self__)
            if _changes_draws(cls):
                return staticmethod(getattr(value.__self__, value.__name__))
            # Like the bound method that it replaces, a staticmethod takes no `self` in a class.
            return staticmethod(function) if function else value
        return self._numpy.stand_in(value)

    def _ignore_seed(self, a: object = None, *_: object, **named: object) -> None:
        if any(each is not None for each in (a, *named.values())) and not self._observed.seeds:
            self._observed.seeds = place_of_frame(sys._getframe())

    def _note_copy(self, *_: object) -> None:
        self._observed.note(Difference.GENERATOR_COPY)

    def _set_stream_position(self, position: object) -> None:
        if isinstance(position, Stream):
            stream.active = Stream(position.state)
        else:
            self._ignore_seed(position)

    def _note_decision(self, options: list[Any], player: int, sees: object, name: str) -> int:
        gives_sees = sees is not decisions.Sees.EVERYTHING
        if gives_sees not in self._observed.decisions:
            self._observed.decisions[gives_sees] = place_of_frame(sys._getframe())
        return self._decide(options, player, sees, name)


def _skip_sleep(seconds: float, /) -> None:
    """The patch reaches every thread, and only the model's own pauses may be skipped."""
    is_for_show = seconds >= 0 and is_users(sys._getframe(1).f_code.co_filename)
    if not is_for_show:
        _sleep(seconds)


def hide_logs(observed: Observations, stack: ExitStack) -> None:
    """A handler keeps the terminal or the file that it was given, so redirecting misses it."""

    def note(logger: logging.Logger, record: logging.LogRecord) -> None:
        observed.prints = True

    patch(stack, logging.Logger, "callHandlers", note)


def _stream_position() -> Stream | None:
    return stream.active and Stream(stream.active.state)


class OtherGenerators:
    """NumPy's generators, and Python's own if a library holds on to it. Trials seed them."""

    def __init__(self, numpy_generators: list[Any], stack: ExitStack) -> None:
        found = {id(each): each for each in (GLOBAL_GENERATOR, *numpy_generators)}
        self._numpy = list(found.values())
        stack.callback(self._put_back, self._states())
        # Seeding takes longer than many a trial, so it begins once a generator is seen in use.
        self._in_use: dict[int, Callable[[int], None]] = {}

    def seed(self, trial_key: int) -> None:
        for place, seed in self._in_use.items():
            seed(stream.mix(trial_key ^ stream.seed_key(place)))

    def use_all(self) -> None:
        self._in_use = {place: self._seeder(place) for place in range(len(self._numpy) + 1)}

    def watch(self) -> Callable[[], bool]:
        """Gives a test of whether a generator that was not being seeded has been used since."""
        before = self._states()

        def used_unseeded() -> bool:
            known = len(self._in_use)
            for place, (old, new) in enumerate(zip(before, self._states())):
                if place not in self._in_use and not _same_state(old, new):
                    self._in_use[place] = self._seeder(place)
            return len(self._in_use) > known

        return used_unseeded

    def _states(self) -> list[Any]:
        return [*map(_numpy_state, self._numpy), _pythons_state()]

    def _put_back(self, states: list[Any]) -> None:
        for generator, state in zip(self._numpy, states):
            _set_numpy_state(generator, state)
        _PYTHONS_GENERATOR.setstate(states[-1])

    def _seeder(self, place: int) -> Callable[[int], None]:
        if place == len(self._numpy):
            return _seed_pythons
        generator = self._numpy[place]
        if isinstance(generator, np.random.RandomState):
            return lambda key: _seed_legacy(generator, [key >> 32, key & 0xFFFFFFFF])
        bits: Any = getattr(generator, "bit_generator", generator)
        return lambda key: _set_numpy_state(bits, type(bits)(key).state)


def _numpy_state(generator: Any) -> Any:
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return getattr(generator, "bit_generator", generator).state


def _set_numpy_state(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    else:
        getattr(generator, "bit_generator", generator).state = state


def _same_state(old: Any, new: Any) -> bool:
    if isinstance(old, dict):
        return all(_same_state(old[key], new[key]) for key in old)
    return bool(np.array_equal(old, new) if isinstance(old, np.ndarray) else old == new)
