"""The warnings themselves."""

import linecache
from collections.abc import Collection
from functools import cache, lru_cache

from oddsmith.compiler.contract import Difference, Place
from oddsmith.engines.differences.seeds import fixes_a_generator, lines_that_repeat_a_seed
from oddsmith.engines.differences.set_order import hangs_on_order
from oddsmith.engines.differences.syntax import SourceTree
from oddsmith.notes import Note, listed, warning

_MOST_PLACES = 3
_WORDING = {
    Difference.SET_ORDER: (
        "the result may hang on the order of a set. Here that is ascending, so the least item "
        "always comes first, and plain Python has another order. For any one item, write "
        "random.choice(list(…)). To keep this order, write sorted(…)."
    ),
    Difference.GENERATOR_COPY: (
        "under plain Python, a copy of a random generator repeats the draws of the original. "
        "Here every draw is fresh. To use the same luck twice, keep the draws in a list."
    ),
    Difference.SEED: (
        "under plain Python, a seed that is used twice gives the same draws twice. "
        "Here every draw is fresh. To use the same luck twice, keep the draws in a list."
    ),
    Difference.FIXED_GENERATOR: (
        "under plain Python, this generator gives the same draws in every call. Here they are "
        "fresh in every trial. To keep something fixed, such as a board, make it at the top of "
        "the file."
    ),
    Difference.REWOUND_ITERATOR: (
        "this iterator was made while the file loaded. Under plain Python it goes on from one "
        "call to the next, and here every trial starts it again. To carry it over, add "
        "--keep-state."
    ),
    Difference.RUNNING_GENERATOR: (
        "this generator was made while the file loaded, and cannot be restarted. So each trial "
        "goes on from where another left it. Create it inside the model's function."
    ),
}


def warnings_of(seen: Collection[tuple[Difference, Place]], entry: str) -> list[Note]:
    sources = frozenset((at.file, "".join(linecache.getlines(at.file))) for _, at in seen)
    return list(_warnings(frozenset(seen), entry, sources))


@lru_cache(maxsize=16)
def _warnings(seen: frozenset[tuple[Difference, Place]], entry: str, sources: object) -> list[Note]:
    """A study asks at each of its points. `sources` is in the key, so that an edit is seen."""
    tree_of = cache(SourceTree)
    found: dict[Difference, set[Place]] = {kind: set() for kind in _WORDING}
    for kind, place in seen:
        if kind is Difference.SEED:
            lines = lines_that_repeat_a_seed(tree_of(place.file), entry)
            if not lines and fixes_a_generator(tree_of(place.file), place.line):
                found[Difference.FIXED_GENERATOR].add(place)
            found[kind].update(Place(place.file, line) for line in lines)
        elif kind is not Difference.SET_ORDER or hangs_on_order(tree_of(place.file), place.line):
            found[kind].add(place)
    return [_warning(kind, sorted(places)) for kind, places in found.items() if places]


def _warning(kind: Difference, places: list[Place]) -> Note:
    where = listed([str(each) for each in places], _MOST_PLACES)
    return warning(kind.name.lower(), f"{where}: {_WORDING[kind]}", place=places[0])
