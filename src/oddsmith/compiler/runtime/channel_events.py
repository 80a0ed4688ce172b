"""Moves counters and logs out of a snapshot, into events on the edge that leads to it.

`ir/channels.py` finds them. Lifting takes one out as a state is saved, and lowering puts a
placeholder back as it is restored. A restored counter holds its channel's mark, an unlikely number,
in place of its total. Whatever is near the mark at the next pause has come from it, and the
difference is the edge's event. A restored log holds the mark plus each index.

The invariant is that a counter's true value is the sum of the events on the path to its state.
Whatever would break that is a `fault`, on which the engine closes the channel and starts again.
"""

from oddsmith.compiler.runtime.primitives import get_context, outlined, raw, set_context
from oddsmith.compiler.runtime.raw import plus, set_word, word

FIRST_MARK, MARK_SPACING, NEAR = 0x5A3C7_0000_0000 << 1, 1 << 36, 1 << 32
EVENT_WORDS = 4  # the edge, the channel, the index in a log, the value


def mark(channel: int) -> int:
    return FIRST_MARK + channel * MARK_SPACING


def _has(name: str, channel: int) -> bool:
    """Whether the channel's bit is set in a field of the context."""
    return raw("lshr", get_context(name), channel) & 1 == 1


def _set(name: str, channel: int) -> None:
    set_context(name, raw("or", get_context(name), raw("shl", 1, channel)))


def fault(channel: int) -> None:
    _set("faults", channel)


def _is_the_start() -> bool:
    """Whether this is the initial state. No edge leads there, so it can have no events."""
    return get_context("frame") == 0


def is_small(number: int) -> bool:
    return -NEAR < number < NEAR


def _event(channel: int, index: int, value: int) -> None:
    at = get_context("events")
    if at >= get_context("events_end"):
        fault(channel)
        return
    set_word(at, 0, get_context("edge"))
    set_word(at, 1, channel)
    set_word(at, 2, index)
    set_word(at, 3, value)
    set_context("events", plus(at, EVENT_WORDS))


@outlined
def lift_counter(channel: int, held: int) -> int:
    """What to save in place of a counter's word.

    The low bit says whether the rest is relative to the channel's total.
    """
    offset = raw("sub", held, mark(channel))
    counted = is_small(offset)
    if not (counted or is_small(held)):
        fault(channel)
        return 0
    starts = held != 0 and not _has("carrying", channel) and not _is_the_start()
    if (counted or starts) and not _has("carried_on", channel):
        _set("carried_on", channel)
        step = offset if counted else held
        set_word(get_context("steps"), channel, step)
        if step:
            _event(channel, 0, step)
        if counted and step > 0:
            _set("rising", channel)
        if counted and step < 0:
            _set("falling", channel)
        if _has("rising", channel) and _has("falling", channel):
            fault(channel)  # The distribution is found by following the total one way.
        return 1
    return 2 * (offset - word(get_context("steps"), channel)) + 1 if counted else 2 * held


def lower_counter(channel: int, saved: int) -> int:
    if not saved & 1:
        return saved >> 1
    _set("carrying", channel)
    set_word(get_context("logged"), channel, 0)
    return mark(channel) + (saved >> 1)


def logged(channel: int) -> int:
    return word(get_context("logged"), channel) if _has("carrying", channel) else 0


@outlined
def lift_log(channel: int, items: int, length: int) -> None:
    """Emit an event for each item that was appended. The older ones must be untouched."""
    if not length:
        return
    if _has("carried_on", channel) or length < logged(channel) or _is_the_start():
        fault(channel)
    _set("carried_on", channel)
    index = 0
    while index < length:
        held = word(items, index)
        if index < logged(channel):
            if held != mark(channel) + index:
                fault(channel)
        elif is_small(raw("sub", held, mark(channel))):
            fault(channel)
        else:
            _event(channel, index, held)
        index += 1


def lower_log(channel: int, items: int, length: int) -> None:
    if length:
        _set("carrying", channel)
        set_word(get_context("logged"), channel, length)
    index = 0
    while index < length:
        set_word(items, index, mark(channel) + index)
        index += 1


def check_none_dropped() -> None:
    """A channel that was carried into this edge must be carried out of it."""
    dropped = raw("and", get_context("carrying"), ~get_context("carried_on"))
    set_context("faults", raw("or", get_context("faults"), dropped))
