"""The loop of a long run, in which one compiled trial plays a whole chain of passes.

The model's state carries over from pass to pass. The driver sets the counts in the control block,
and reads the progress from it.
"""

from collections.abc import Iterator

from oddsmith.compiler.runtime.primitives import get_context
from oddsmith.compiler.runtime.raw import set_word, word

# The control block's words. The last are, for each measured pass, the records up to its end.
WARM_UP, MEASURED, RUNNING, ENDS = 0, 1, 2, 4


def passes() -> Iterator[bool]:
    """For each pass, whether it is measured."""
    control = get_context("control")
    number, warm_up = 0, word(control, WARM_UP)
    total = warm_up + word(control, MEASURED)
    set_word(control, RUNNING + 1, 0)
    while number < total:
        # Another thread watches. A store to one fixed word could be put off until the loop ends.
        set_word(control, RUNNING + (number & 1), number)
        yield number >= warm_up
        if number >= warm_up:
            set_word(control, ENDS + number - warm_up, get_context("recorded"))
        number += 1
