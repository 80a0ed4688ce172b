"""Runs the model from each of some states, and writes down where each branch leads.

It restores a state, runs each branch of its draw or choice to the next pause, and saves a snapshot
in a batch of entries. It changes nothing that is shared, so several threads can step at once.
`exploring.py` then merges the batch into the graph.
"""

from typing import NamedTuple

from oddsmith.compiler.contract import KIND_BITS, FigureKind
from oddsmith.compiler.runtime import channel_events, snapshots
from oddsmith.compiler.runtime.primitives import (
    copy_words,
    get_context,
    load,
    outlined,
    raw,
    set_context,
    step,
    store,
    word_of,
)
from oddsmith.compiler.runtime.raw import (
    BytePtr,
    FloatPtr,
    IndexPtr,
    WordPtr,
    as_float,
    plus,
    set_word,
    stirred,
    word,
)
from oddsmith.compiler.runtime.snapshots import CHOOSING, DRAWING, REQUESTING
from oddsmith.engines.exact.kernels import renaming

# A node's role is one of a pause's, or one of these.
UNEXPLORED, ENDED, STOPPED = 0, 8, 9
# The words of the graph's header.
NODES, EXPLORED, TERMINALS, RECORDS, TABLE_MASK, MOST_NODES, MOST_BYTES, MERGING, ASKED = range(9)
EDGES, UNMARKED, EVENTS, ONWARD, HIDES, KEEPS_STATE, RENAMES, TOUCHED, HEADER_WORDS = range(9, 18)
# Why a kernel returns.
PAUSED, WRONG_GUESS, TABLE_FULL, TOO_LARGE, NEEDS_SUMMARY, NEW_STOP, SEES_A_SECRET = range(7)
# A batch starts with the next node and branch to step, the address of its entries' end, what its
# trouble is about, and how far its entries and its events have been merged.
NODE, BRANCH, END, ABOUT, CURSOR, EVENT_CURSOR, BATCH_HEAD = range(7)
# An entry is these words, and then SIZE bytes. Its kind is its target's role, or one of two more.
KIND, SIZE, HASH, WEIGHT, EVENT_COUNT, MAY_MERGE, ENTRY_HEAD = range(7)
NEXT_START, LAST = 10, 11
# After its SIZE, the LAST entry of a node has these.
ROLE, DETAIL, CARRIED, VIEW, COUNT, SWITCH = range(2, 8)

LOST = 1 << 30  # In place of a stop's number: what a summary left unexplored.
SUMMARY_SLOTS = 1 << 16
_DONE, _STOP, _PAUSE = 0, 1, 2
_TERMINAL_MARK, _STOP_MARK = 1, 2  # No snapshot starts with these.
_INT = int(FigureKind.INT)
_MOST_ATTEMPTS = 100
_BYTES_BETWEEN_PAUSES = 1 << 20


class Store(NamedTuple):
    header: WordPtr
    table: WordPtr  # A hash's high half, then a node's number plus one.
    pool: BytePtr
    offsets: WordPtr
    roles: BytePtr
    details: WordPtr  # The pause's layout and player, the terminal's number, or the stop's.
    carried: WordPtr  # A bit for each channel that holds something.
    views: WordPtr  # At a choice with `sees`, a digest of all that the player knows.
    first: IndexPtr
    targets: IndexPtr
    weights: FloatPtr
    events: WordPtr
    keys: WordPtr
    figures: WordPtr
    ends: WordPtr
    onward: IndexPtr  # In a long run, for each terminal, the node at which the next pass starts.
    summaries: WordPtr
    helpers: WordPtr  # For each switch, how many words its request has, and how often it came.
    kind_marks: BytePtr


class Scratch(NamedTuple):
    """One thread's memory."""

    batch: WordPtr
    events: WordPtr
    backup: WordPtr


def _mixed(begin: int, size: int) -> int:
    """A hash of some bytes. It clears the word after them."""
    store(64, raw("add", begin, size), 0, 0)
    mixed, words, position = size, size + 7 >> 3, 0
    while position < words:
        mixed = stirred(mixed, word(begin, position))
        position += 1
    return stirred(mixed, size)


def same_bytes(left: int, right: int, size: int) -> bool:
    position = 0
    while position < size >> 3:
        if word(left, position) != word(right, position):
            return False
        position += 1
    rest = raw("xor", word(left, position), word(right, position))
    return size & 7 == 0 or raw("shl", rest, 64 - 8 * (size & 7)) == 0


def following(entry: int) -> int:
    return plus(entry, ENTRY_HEAD + (word(entry, SIZE) + 7 >> 3))


def _innermost(frame: int) -> int:
    while frame and snapshots.layout(word(frame, 0), snapshots.ROLE) == snapshots.CALLING:
        frame = word(frame, snapshots.layout(word(frame, 0), snapshots.SIZE))
    return frame


@outlined
def _load(at: int, backup: int) -> tuple[int, int, int, int]:
    """Restore a state. Returns its frame, its top, its innermost frame and that one's role."""
    snapshots.restore(at)
    frame, top = get_context("frame"), get_context("top")
    copy_words(backup, get_context("arena"), top - get_context("arena") >> 3)
    inner = _innermost(frame)
    return frame, top, inner, snapshots.layout(word(inner, 0), snapshots.ROLE) if inner else DRAWING


@outlined
def _advance(s: Store, frame: int, top: int, backup: int, answer: int) -> int:
    is_set_up = frame == 0 and not get_context("task")
    asymmetric, kinds = get_context("asymmetric"), get_context("kinds")
    set_context("renaming", s.header[RENAMES] if frame else 0)
    set_context("summing", 0)
    copy_words(get_context("arena"), backup, top - get_context("arena") >> 3)
    set_context("frame", frame)
    set_context("top", top)
    set_context("crowded", top + _BYTES_BETWEEN_PAUSES)
    set_context("answer", answer)
    set_context("weight", word_of(1.0))
    set_context("recorded", 0)
    set_context("trial", get_context("trial") + 1)
    outcome = step()
    set_context("trial", get_context("trial") + 1)
    if outcome == _DONE and get_context("carrying"):
        _check_marks()
    if is_set_up:  # No kind has been renamed yet.
        set_context("asymmetric", asymmetric)
        set_context("kinds", kinds)
    if outcome == _PAUSE and get_context("summing"):
        set_context("asymmetric", 1)
    if s.header[RENAMES] and outcome == _PAUSE:
        renaming.rename(s.kind_marks.address, get_context("bytes"))
    return outcome


def _check_marks() -> None:
    """In the records, each counter must be a whole number, and each log complete."""
    position, listed, carrying = 0, 0, get_context("carrying")
    while position < get_context("recorded"):
        bits = word(get_context("figures"), position)
        is_whole = word(get_context("keys"), position) & (1 << KIND_BITS) - 1 == _INT
        is_large = not abs(as_float(bits)) < channel_events.NEAR
        number = int(as_float(bits)) if is_large and abs(as_float(bits)) < 1e18 else bits
        channel = (
            raw("add", raw("sub", number, channel_events.FIRST_MARK), channel_events.NEAR) >> 36
        )
        marked = 0 <= channel < 64 and channel_events.is_small(
            raw("sub", number, channel_events.mark(channel))
        )
        if marked and channel_events.logged(channel):
            listed += 1
        elif marked and not is_whole:
            channel_events.fault(channel)
        elif is_large and not marked:
            set_context("faults", carrying)
        position += 1
    channel, logs = 0, 0
    while carrying >> channel:
        listed -= channel_events.logged(channel)
        logs |= (channel_events.logged(channel) > 0) << channel
        channel += 1
    if listed:
        set_context("faults", get_context("faults") | logs)


def _is_wrong(s: Store) -> bool:
    is_asymmetric = s.header[RENAMES] & get_context("asymmetric")
    return raw("or", raw("or", get_context("objection"), get_context("faults")), is_asymmetric) != 0


def sealed(entry: int, kind: int, end: int) -> int:
    """Finish an entry whose bytes have been written. Returns the next one."""
    begin = plus(entry, ENTRY_HEAD)
    set_word(entry, KIND, kind)
    set_word(entry, SIZE, end - begin)
    set_word(entry, HASH, raw("lshr", _mixed(begin, end - begin), 33))
    return following(entry)


def _terminal(entry: int) -> int:
    """Write the records. In a long run, merging adds the next start's node to the mark."""
    at, made = plus(entry, ENTRY_HEAD), get_context("recorded")
    set_word(at, 0, _TERMINAL_MARK)
    copy_words(plus(at, 1), get_context("keys"), made)
    copy_words(plus(at, 1 + made), get_context("figures"), made)
    return plus(at, 1 + 2 * made)


def _next_start(entry: int) -> int:
    """The state that a pass leaves. Like node 0 it has no frame, so it starts anew."""
    carrying = get_context("carrying")
    set_context("carrying", 0)
    set_context("frame", 0)
    end = snapshots.save(plus(entry, ENTRY_HEAD))
    # A channel's total is known only within a pass, so one that outlives it must be in the state.
    set_context("faults", get_context("faults") | get_context("carried_on"))
    set_context("carrying", carrying)
    return sealed(entry, NEXT_START, end)


@outlined
def _summary(s: Store, inner: int) -> int:
    """The address of the outcomes of a request. If there are none yet, where they should go."""
    size, mixed = s.helpers[2 * word(inner, 1)], 0
    for position in range(size):
        mixed = stirred(mixed, word(inner, position + 1))
    slot = raw("lshr", mixed, 40) & SUMMARY_SLOTS - 1
    while row := s.summaries[slot]:
        if same_bytes(row, inner + 8, 8 * size):
            return plus(row, size)
        slot = slot + 1 & SUMMARY_SLOTS - 1
    return ~slot


def _is_full(own: Scratch, entry: int, room: int) -> bool:
    return entry - own.batch.address + get_context("events") - own.events.address > room


def _expand(s: Store, own: Scratch, node: int, room: int) -> int:
    """Step the node's branches, from the batch's BRANCH on, until the batch is full."""
    batch = own.batch
    frame, top, inner, role = _load(s.pool.address + s.offsets[node], own.backup.address)
    if role == CHOOSING and get_context("secret"):
        batch[ABOUT] = word(inner, 0)
        return SEES_A_SECRET
    view = word(inner, 4) if role == CHOOSING and s.header[HIDES] else 0
    count, outcomes, switch = word(inner, 1) if inner else 1, 0, 0
    detail = word(inner, 0) | (word(inner, 2) if role == CHOOSING else 0) << 32 if inner else 0
    if role == REQUESTING and load(8, get_context("switches"), count):
        outcomes, switch = _summary(s, inner), count
        if outcomes < 0:
            set_context("answer", ~outcomes)
            batch[ABOUT] = inner
            return NEEDS_SUMMARY
    if role == REQUESTING:
        count = word(outcomes, 0) if outcomes else 1
    if count > s.header[MOST_NODES]:
        batch[ABOUT] = -count
        return TOO_LARGE
    may_merge = role == DRAWING or (role != CHOOSING and s.header[MERGING] != 0)
    entry, branch = batch[END], batch[BRANCH]
    while branch < count:
        if _is_full(own, entry, room):
            batch[END], batch[BRANCH] = entry, branch
            return PAUSED
        answer, weight, events = 0 if role == REQUESTING else branch, 1.0, get_context("events")
        if outcomes:  # A count and a width, then for each outcome its chance and its words.
            answer = plus(outcomes, 3 + branch * (1 + word(outcomes, 1)))
            weight = as_float(word(answer, -1))
        branch += 1
        if weight < 0:
            outcome, stop, weight = _STOP, LOST, -weight
        else:
            outcome = _advance(s, frame, top, own.backup.address, answer)
            stop, weight = get_context("stop"), weight * as_float(get_context("weight"))
        if outcome == _PAUSE:
            kind, end = UNEXPLORED, snapshots.save(plus(entry, ENTRY_HEAD))
        elif outcome == _DONE:
            entry = _next_start(entry) if s.header[KEEPS_STATE] else entry
            kind, end = ENDED, _terminal(entry)
        else:
            set_word(entry, ENTRY_HEAD, _STOP_MARK)
            set_word(entry, ENTRY_HEAD + 1, stop)
            kind, end = STOPPED, plus(entry, ENTRY_HEAD + 2)
        if _is_wrong(s):
            return WRONG_GUESS
        if kind == STOPPED and stop != LOST and not get_context("weight"):  # It cannot happen.
            continue
        set_word(entry, WEIGHT, word_of(weight))
        set_word(entry, MAY_MERGE, may_merge)
        set_word(entry, EVENT_COUNT, get_context("events") - events >> 5)
        entry = sealed(entry, kind, end)
        if kind == STOPPED:  # A stop can take long to reach, and may end the search.
            room = 0
    batch[END] = _last(entry, role, detail, view, count, switch)
    batch[NODE], batch[BRANCH] = node + 1, 0
    return PAUSED if room else NEW_STOP


def _last(entry: int, role: int, detail: int, view: int, count: int, switch: int) -> int:
    position = 0
    for each in (LAST, 16, role, detail, get_context("carrying"), view, count, switch):
        set_word(entry, position, each)
        position += 1
    return plus(entry, position)


@outlined
def step_nodes(s: Store, own: Scratch, until: int, room: int) -> int:
    """Fill the batch afresh, from its NODE up to `until` or to `room` bytes."""
    batch = own.batch
    batch[END] = batch[CURSOR] = plus(batch.address, BATCH_HEAD)
    batch[EVENT_CURSOR] = own.events.address
    set_context("events", own.events.address)
    while (node := batch[NODE]) < until and not _is_full(own, batch[END], room):
        if s.roles[node] != UNEXPLORED:
            batch[END], batch[NODE] = _last(batch[END], UNEXPLORED, 0, 0, 0, 0), node + 1
        elif trouble := _expand(s, own, node, room):
            return PAUSED if trouble == NEW_STOP else trouble
        elif batch[BRANCH]:
            break
    return PAUSED


def probe(s: Store, own: Scratch, steps: int, longest: int) -> int:
    """Play at random, to find wrong guesses before much has been built on them."""
    scratch = s.pool.address + s.offsets[s.header[NODES]]
    at, depth, luck = s.pool.address, 0, 0
    while steps > 0:
        set_context("events", own.events.address)
        frame, top, inner, role = _load(at, own.backup.address)
        count = word(inner, 1) if inner and role != REQUESTING else 1
        luck = stirred(luck, steps)
        branch, outcome, tries = raw("lshr", luck, 2) % count, _STOP, 0
        while tries < count and (tries == 0 or get_context("weight") == 0):
            outcome = _advance(s, frame, top, own.backup.address, (branch + tries) % count)
            tries += 1
        depth, at = depth + 1, s.pool.address
        steps -= 1 + (top - get_context("arena") >> 10)
        if outcome == _PAUSE and depth < longest:
            snapshots.save(at := scratch)
        else:
            depth = 0
        if _is_wrong(s):
            return WRONG_GUESS
        if outcome == _STOP:  # That can take long, and exploring will report it.
            steps -= longest
    return PAUSED


def sample(s: Store, own: Scratch, found: WordPtr, plays: int, deepest: int, luck: int) -> int:
    """Hash one state of each random play, at between half of `deepest` and that."""
    scratch = s.pool.address + s.offsets[s.header[NODES]]
    for play in range(plays):
        luck = stirred(luck, play)
        at, end, left = s.pool.address, 0, deepest - raw("lshr", luck, 8) % (deepest >> 1)
        while left:
            luck = stirred(luck, left)
            set_context("events", own.events.address)
            if not _step_by_chance(s, own, at, luck):
                break
            at, end, left = scratch, snapshots.save(scratch), left - 1
        if _is_wrong(s):
            return WRONG_GUESS
        if not left:
            found[play] = raw("or", _mixed(at, end - at), 1)
    return PAUSED


def _step_by_chance(s: Store, own: Scratch, at: int, luck: int) -> bool:
    """Take a branch, a rare one as seldom as a game would. Returns whether it led to a pause."""
    frame, top, inner, role = _load(at, own.backup.address)
    count, outcomes = word(inner, 1) if inner else 1, 0
    if role == REQUESTING:
        outcomes = _summary(s, inner) if load(8, get_context("switches"), count) else 0
        if outcomes < 0:
            return False
        count = word(outcomes, 0) if outcomes else 1
    for attempt in range(_MOST_ATTEMPTS):
        luck = stirred(luck, attempt)
        answer, weight = raw("lshr", luck, 2) % count, 1.0
        if outcomes:
            answer = plus(outcomes, 3 + answer * (1 + word(outcomes, 1)))
            weight = as_float(word(answer, -1))
        needed = raw("lshr", stirred(luck, 1), 11) * 2.0**-53 / count
        if weight > needed:
            outcome = _advance(s, frame, top, own.backup.address, answer)
            if as_float(get_context("weight")) > needed:
                return outcome == _PAUSE
    return False
