"""Serialises a paused trial to bytes, and restores it.

The exact engine's states are these snapshots, and saving and restoring one is also the garbage
collector. The invariant is that trials in the same state give the same bytes, wherever their
objects lie.

The walk is that of Cheney's copying collector. Objects are written breadth first, from the module's
state and the paused frames, and each one's header is overwritten with its new offset. Numbers are
zigzag varints, and a list is runs of equal items. A pointer is 0, or else its low two bits say what
follows: an offset among the frozen objects, that of an object already met, or a new one's layout.
"""

from oddsmith.compiler.runtime import channel_events
from oddsmith.compiler.runtime.primitives import (
    BLOCK,
    copy_words,
    get_context,
    load,
    outlined,
    raw,
    same_blocks,
    set_context,
    store,
)
from oddsmith.compiler.runtime.raw import plus, set_word, word

# The columns of the table of layouts.
IS_LIST, SIZE, FLAGS, ROLE, LOG = range(5)
COLUMNS = 5
# A word's flag is 0, POINTER, or FIRST_CHANNEL plus a channel.
POINTER, FIRST_CHANNEL = 1, 2
# Roles: what a paused frame waits for, or that an object must not be there at a choice.
CALLING, DRAWING, FORKING, CHOOSING, REQUESTING, SECRET = range(1, 7)

_FROZEN, _MET, _NEW = 1, 2, 3
_LENGTH, _CAPACITY, _DATA, _ORDER, _HEAD = 1, 2, 3, 4, 5
_SPARE = 2


def layout(number: int, column: int) -> int:
    return word(get_context("layouts"), raw("add", raw("mul", number, COLUMNS), column))


def flags_of(number: int) -> int:
    return raw("add", get_context("flags"), layout(number, FLAGS))


def is_frozen(pointer: int) -> bool:
    """Whether a pointer is outside the arena: to a loaded object that no trial changes, or null."""
    return not get_context("arena") <= pointer < get_context("limit")


def contents(address: int, number: int) -> tuple[int, int]:
    """How many items an object has (one, if it is not a list), and where they start."""
    if layout(number, IS_LIST):
        return word(address, _LENGTH), word(address, _DATA)
    return 1, address + 8


def is_sortable(address: int, number: int) -> bool:
    return layout(number, IS_LIST) != 0 and word(address, _ORDER) & 1 != 0


def _put(at: int, number: int) -> int:
    """Write a varint, and give the address after it."""
    while not raw("ult", number, 128):
        store(8, at, 0, raw("or", number, 128))
        number = raw("lshr", number, 7)
        at += 1
    store(8, at, 0, number)
    return at + 1


def _take(at: int) -> tuple[int, int]:
    """Read a varint. Gives it, and the address after it."""
    number = byte = load(8, at, 0)
    shift = 0
    while byte > 127:
        at += 1
        shift += 7
        byte = load(8, at, 0)
        number = raw("add", number, raw("shl", byte - 1, shift))
    return number, at + 1


def _words_taken(number: int, length: int) -> int:
    """The size that an object will have once it is restored."""
    if layout(number, IS_LIST):
        return raw("mul", layout(number, SIZE), length + _SPARE) + _HEAD
    return layout(number, SIZE) + 1


def _put_pointer(at: int, pointer: int, queued: int, size: int) -> tuple[int, int, int]:
    """Write a pointer. `size` counts the words that the objects met so far will take."""
    if pointer == 0:
        return _put(at, 0), queued, size
    if is_frozen(pointer):
        offset = raw("sub", pointer, get_context("frozen")) >> 3
        return _put(at, raw("shl", offset, 2) + _FROZEN), queued, size
    number, length = word(pointer, 0), 0
    if number < 0:
        return _put(at, raw("shl", ~number, 2) + _MET), queued, size
    set_word(pointer, 0, ~size)
    set_word(queued, 0, pointer)
    set_word(queued, 1, number)
    at = _put(at, raw("shl", number, 2) + _NEW)
    if layout(number, IS_LIST):
        length = word(pointer, _LENGTH)
        at = _put(_put(at, length), word(pointer, _ORDER))
    return at, queued + 16, raw("add", size, _words_taken(number, length))


@outlined
def _compare(left: int, right: int, number: int, depth: int) -> int:
    """Orders two items by what they hold, which does not depend on where anything lies."""
    flags, position = flags_of(number), 0
    while position < layout(number, SIZE):
        x, y = word(left, position), word(right, position)
        if x != y and load(8, flags, position) == POINTER and not (is_frozen(x) or is_frozen(y)):
            first, second = word(x, 0), word(y, 0)
            if first != second:
                return -1 if first < second else 1
            (count, x), (other, y) = contents(x, first), contents(y, first)
            if count != other:
                return -1 if count < other else 1
            while depth and count:
                if order := _compare(x, y, first, depth - 1):
                    return order
                x, y, count = plus(x, layout(first, SIZE)), plus(y, layout(first, SIZE)), count - 1
        elif x != y:
            return -1 if x < y else 1
        position += 1
    return 0


@outlined
def _sort(start: int, count: int, number: int) -> None:
    """An insertion sort, as the list was in order at the last pause."""
    words = layout(number, SIZE)
    step, placed = raw("shl", words, 3), 1
    while placed < count:
        at = plus(start, raw("mul", placed, words))
        while at > start and _compare(at, raw("sub", at, step), number, 2) < 0:
            position = 0
            while position < words:
                held = word(at, position)
                set_word(at, position, word(raw("sub", at, step), position))
                set_word(raw("sub", at, step), position, held)
                position += 1
            at = raw("sub", at, step)
        placed += 1


def _run_length(start: int, count: int, words: int) -> int:
    position, end = words, raw("mul", count, words)
    # A face-down deck is one long run.
    while raw("add", position, BLOCK) <= end and same_blocks(
        plus(start, position), plus(start, raw("sub", position, words))
    ):
        position = raw("add", position, BLOCK)
    while position < end and word(start, position) == word(start, raw("sub", position, words)):
        position += 1
    return position if words == 1 else raw("div", position, words)


@outlined
def save(at: int) -> int:
    """Write the state at `at`, and return the end. This overwrites the arena's headers."""
    visited = queued = get_context("queue")
    set_word(queued, 0, get_context("arena"))
    set_word(queued, 1, 0)
    set_context("carried_on", 0)
    at, queued, size = _put_pointer(at, get_context("frame"), queued + 16, _words_taken(0, 0))
    while visited < queued:
        address, number = word(visited, 0), word(visited, 1)
        visited += 16
        count, source = contents(address, number)
        words, flags, is_list = layout(number, SIZE), flags_of(number), layout(number, IS_LIST)
        if is_list and layout(number, LOG):
            channel_events.lift_log(layout(number, LOG) - 1, source, count)
            continue
        if is_sortable(address, number):
            _sort(source, count, number)
        while count:
            run, position = _run_length(source, count, words) if is_list else 1, 0
            at = _put(at, run) if is_list else at
            while position < words:
                held, flag = word(source, position), load(8, flags, position)
                if flag == POINTER:
                    at, queued, size = _put_pointer(at, held, queued, size)
                else:
                    held = channel_events.lift_counter(flag - FIRST_CHANNEL, held) if flag else held
                    at = _put(at, raw("xor", raw("shl", held, 1), held >> 63))
                position += 1
            source, count = plus(source, raw("mul", run, words)), raw("sub", count, run)
    channel_events.check_none_dropped()
    set_context("answer", raw("shl", size, 3))
    return at


def _take_pointer(at: int, top: int) -> tuple[int, int, int]:
    number, at = _take(at)
    if number & 3 == _FROZEN:
        return plus(get_context("frozen"), number >> 2), at, top
    if number & 3 != _NEW:
        return plus(get_context("arena"), number >> 2) if number else 0, at, top
    number, length = number >> 2, 0
    set_word(top, 0, number)
    if layout(number, IS_LIST):
        length, at = _take(at)
        order, at = _take(at)
        set_word(top, _LENGTH, length)
        set_word(top, _CAPACITY, length + _SPARE)
        set_word(top, _DATA, plus(top, _HEAD))
        set_word(top, _ORDER, order)
    return top, at, plus(top, _words_taken(number, length))


@outlined
def restore(at: int) -> None:
    """Rebuild the arena from the state at `at`."""
    visited = get_context("arena")
    set_word(visited, 0, 0)
    set_context("carrying", 0)
    set_context("secret", 0)
    frame, at, top = _take_pointer(at, plus(visited, _words_taken(0, 0)))
    set_context("frame", frame)
    while visited < top:
        number = word(visited, 0)
        count, target = contents(visited, number)
        words, flags, is_list = layout(number, SIZE), flags_of(number), layout(number, IS_LIST)
        visited = plus(visited, _words_taken(number, count))
        if layout(number, ROLE) == SECRET:
            set_context("secret", 1)
        if is_list and layout(number, LOG):
            channel_events.lower_log(layout(number, LOG) - 1, target, count)
            continue
        while count:
            run, at = _take(at) if is_list else (1, at)
            position, end = 0, raw("mul", run, words)
            while position < words:
                flag = load(8, flags, position)
                if flag == POINTER:
                    held, at, top = _take_pointer(at, top)
                else:
                    held, at = _take(at)
                    held = raw("xor", raw("lshr", held, 1), raw("sub", 0, held & 1))
                    held = (
                        channel_events.lower_counter(flag - FIRST_CHANNEL, held) if flag else held
                    )
                set_word(target, position, held)
                position += 1
            while position < end:
                copy_words(plus(target, position), target, min(position, raw("sub", end, position)))
                position = raw("shl", position, 1)
            target, count = plus(target, end), raw("sub", count, run)
    set_context("top", top)


def collect() -> None:
    """Compact the arena. If what is live does not fit, leave its top past the limit."""
    save(get_context("bytes"))
    end = raw("add", get_context("arena"), get_context("answer"))
    if end > get_context("limit"):
        set_context("top", end)
    else:
        restore(get_context("bytes"))
