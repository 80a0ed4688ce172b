"""Makes new face-down piles from old ones without turning a card up, for the exact engine.

The new pile gets a pool of its own, which forgets that its order follows the old one's. That is
only right while at most one of the two is drawn from. So one pool is marked with a guess, which a
draw from it refutes: see `unordered.py`.
"""

from typing import Any

from oddsmith.compiler.runtime import piles, sequences
from oddsmith.compiler.runtime.exact import lazy_shuffle, unordered
from oddsmith.compiler.runtime.exact.lazy_shuffle import (
    face_values,
    fill_lazily,
    only_pool,
    pool_of,
    retire,
)
from oddsmith.compiler.runtime.primitives import (
    fetch,
    guess,
    is_steady,
    length,
    new_list,
    steady_source,
    unnoticed,
    with_source,
)


def glimpse(items: Any, position: int) -> Any:
    unordered.observe(items)
    return lazy_shuffle.revealed(items, position, fetch(items, position), True)


def sample(population: Any, count: int) -> Any:
    if not 0 <= count <= len(population):
        raise ValueError
    pool = pool_of(face_values(population if isinstance(population, list) else list(population)))
    return fill_lazily(new_list(count), count, pool)


@unnoticed
def made_from(generator: Any) -> tuple[Any, bool]:
    """A comprehension over a list, and whether that turned up a face-down card."""
    source = steady_source(generator)
    if is_steady(generator) and lazy_shuffle.is_whole_pool(source):
        new_is_unused, old_is_unused = guess(), guess()
        if new_is_unused or old_is_unused:
            cards = face_values(source)
            if not new_is_unused:
                retire(only_pool(source), old_is_unused)
            made = sequences.list_of(with_source(generator, cards))
            if length(made) > 1:
                fill_lazily(made, length(made), retire(pool_of(made), new_is_unused))
            return made, False
    was_hidden = piles.count_face_down(source) > 0
    return unordered.list_of(generator), was_hidden


def remove(items: Any, value: Any) -> None:
    """Taking out the first of several equal cards would tell of the others' places."""
    if lazy_shuffle.is_whole_pool(items) and (old_is_unused := guess()):
        cards = face_values(items)
        if cards.count(value) == 1:
            cards.remove(value)
            retire(only_pool(items), old_is_unused)
            fill_lazily(items, length(cards), pool_of(cards))
            return
    unordered.remove(items, value)
