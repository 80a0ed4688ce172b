"""Patches `numpy.random` to draw from the running trial's stream.

What `numpy_chance` cannot serve goes to a real generator, which `OtherGenerators` seeds.
"""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from oddsmith.engines.models.patches import patch
from oddsmith.rules import chance, numpy_chance, stream
from oddsmith.rules.stream import Stream

_Generator, _RandomState = np.random.Generator, np.random.RandomState
_default_rng, _get_state, _set_state = (
    np.random.default_rng,
    np.random.get_state,
    np.random.set_state,
)
_one_by_one = numpy_chance.each_of
_FEWEST_AT_ONCE = 16
GLOBAL_GENERATOR = np.random.rand.__self__  # type: ignore[attr-defined]


def _routed(own: Callable[..., Any], numpys: Callable[..., Any]) -> Callable[..., Any]:
    def draw(*arguments: Any, **named: Any) -> Any:
        try:
            return own(*arguments, **named)
        except (NotImplementedError, TypeError, ValueError):
            pass
        return numpys(*arguments, **named)

    return draw


class _Words(Stream):
    """Gives many draws at once, as arrays. They are those that `Stream` would give one by one."""

    def __init__(self, start: Stream, count: int) -> None:
        steps = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(stream.GAMMA)
        self._states: Any = steps + np.uint64(start.state)
        self.state = int(self._states[-1])

    def below(self, bound: int) -> Any:
        is_small = bound <= stream.SMALL_BOUND
        words: Any = (stream.mix_high_bits if is_small else stream.mix)(self._states)
        if not is_small and (bound >> 32 or (words * bound < bound).any()):  # One may be rejected.
            raise OverflowError
        low = (words & 0xFFFFFFFF) * bound >> 32
        return ((words >> 32) * bound + low >> 32).astype(np.int64)

    def unit(self) -> Any:
        return (stream.mix(self._states) >> 11) * 2.0**-53


def _each_of(count: int, draw: Callable[..., Any], *parameters: Any) -> Any:
    """Draws in bulk. One by one, a long array would take 100 times as long as in NumPy."""
    if count >= _FEWEST_AT_ONCE and draw in numpy_chance.OF_ONE_WORD and (start := stream.active):
        stream.active = words = _Words(start, count)
        try:
            with suppress(OverflowError):
                drawn = draw(
                    *([np.asarray(parameters[0])] if draw is chance.choice else parameters)
                )
                start.state = words.state
                return drawn
        finally:
            stream.active = start
    return _one_by_one(count, draw, *parameters)


class _StandsForBase(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, cls.__mro__[1])


class _Shared:
    """A copy is the generator itself, as all of them draw from the one stream."""

    note_copy: Callable[[], None]

    def __copy__(self, memo: object = None) -> Any:
        self.note_copy()
        return self

    __deepcopy__ = __copy__


class _State(tuple[Any, ...]):
    position: Stream | None


class NumpyRouting:
    def __init__(
        self, stack: ExitStack, note_seed: Callable[..., None], note_copy: Callable[[], None]
    ) -> None:
        self._note_seed = note_seed
        self.generator = _routed_generator(_Generator, np.random.PCG64(0), numpy_chance.GENERATOR)
        self.random_state = _routed_generator(_RandomState, 0, numpy_chance.RANDOM_STATE)
        self.random_state.seed = note_seed
        self.generator.note_copy = self.random_state.note_copy = note_copy
        functions = {
            **{name: getattr(self.random_state, name) for name in numpy_chance.RANDOM_STATE},
            **dict.fromkeys(["sample", "ranf"], self.random_state.random),
            **{"seed": note_seed, "get_state": _position, "set_state": _set_position},
            "default_rng": self._default_rng,
            "RandomState": _StandsForBase("RandomState", (_RandomState,), {"__new__": self._new}),
        }
        self._stand_ins = {id(getattr(np.random, name)): new for name, new in functions.items()}
        # The originals must outlive the patches, or their `id`s could be given to others.
        self._originals = [getattr(np.random, name) for name in functions]
        patch(stack, numpy_chance, "each_of", _each_of)
        for name, function in functions.items():
            patch(stack, np.random, name, function)

    def stand_in(self, value: Any) -> Any:
        """For what the model took from `numpy.random` before the trials began."""
        if type(value) in (_Generator, _RandomState):
            return self.generator if type(value) is _Generator else self.random_state
        owner = getattr(value, "__self__", None) if callable(value) else None
        if type(owner) in (_Generator, _RandomState):
            found = getattr(self.stand_in(owner), value.__name__)
        else:
            found = self._stand_ins.get(id(value), value)
        # Like what it replaces, a staticmethod takes no `self` in a class.
        return found if found is value or isinstance(found, type) else staticmethod(found)

    def _default_rng(self, seed: Any = None) -> Any:
        if isinstance(seed, np.random.BitGenerator):
            return _default_rng(seed)
        if not isinstance(seed, _Generator):
            self._note_seed(seed)
        return self.generator

    def _new(self, cls: type, seed: Any = None) -> Any:
        self._note_seed(seed)
        return self.random_state


def _routed_generator(cls: type, seed: Any, functions: dict[str, Any]) -> Any:
    made = type(cls.__name__, (_Shared, cls), {})(seed)
    for name, function in functions.items():
        setattr(made, name, _routed(function, getattr(made, name)))
    return made


def _position(legacy: bool = True) -> Any:
    if not legacy:
        return _get_state(legacy=False)
    state = _State(_get_state())
    state.position = stream.active and Stream(stream.active.state)
    return state


def _set_position(state: Any) -> None:
    _set_state(state)
    if position := getattr(state, "position", None):
        stream.active = Stream(position.state)
