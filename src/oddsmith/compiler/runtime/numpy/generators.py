"""Stand-ins for NumPy's random generators.

All draw from the trial's stream, so one a class serves.
"""

from typing import Any

import numpy as np

from oddsmith.compiler.runtime.primitives import by_type
from oddsmith.rules import chance, numpy_chance

FUNCTIONS: dict[type, dict[str, Any]] = {
    np.random.Generator: numpy_chance.GENERATOR,
    np.random.RandomState: numpy_chance.RANDOM_STATE | {"seed": np.random.seed},
}
_CLASSES: dict[Any, type] = {
    cls: type(cls.__name__, (cls,), {"__module__": __name__}) for cls in FUNCTIONS
}
STAND_INS: dict[type, Any] = {cls: cls.__new__(own) for cls, own in _CLASSES.items()}
IMPLEMENTATIONS: dict[type, type] = {
    own: type("Methods", (), {name: staticmethod(each) for name, each in FUNCTIONS[cls].items()})
    for cls, own in _CLASSES.items()
}


@by_type
def shuffle(x: Any) -> None:
    """`random.shuffle`. An array's own list is shuffled, which the engines can do lazily."""
    if isinstance(x, np.ndarray) and x._view is None:  # type: ignore[attr-defined]
        chance.shuffle(x._items)  # type: ignore[attr-defined]
    else:
        chance.shuffle(x)
