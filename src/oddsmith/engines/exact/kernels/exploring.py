"""The inner loop of state exploration, which builds the graph of states.

It restores a state, runs each branch of its draw or choice to the next pause, and saves a snapshot.
Equal snapshots are merged through a hash table.
"""

from typing import NamedTuple

from oddsmith.compiler.contract import KIND_BITS, FigureKind
from oddsmith.compiler.runtime import channel_events, snapshots
from oddsmith.compiler.runtime.primitives import (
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

# A node's role is one of a pause's, or one of these.
UNEXPLORED, ENDED, STOPPED = 0, 8, 9
# The words of the header.
NODES, EXPLORED, TERMINALS, RECORDS, TABLE_MASK, MOST_NODES, MOST_BYTES, MERGING, ASKED = range(9)
FIRST_EVENT, HIDES, KEEPS_STATE, HEADER_WORDS = range(9, 13)
START, PROBE, EXPLORE, RESTORE = range(4)
# Why a kernel returns.
PAUSED, WRONG_GUESS, TABLE_FULL, TOO_LARGE, NEEDS_SUMMARY, NEW_STOP, SEES_A_SECRET = range(7)

LOST = 1 << 30  # In place of a stop's number: what a summary left unexplored.
SUMMARY_SLOTS = 1 << 16
BYTES_A_NODE, BYTES_AN_EDGE = 110, 16  # with what solving adds
_DONE, _STOP, _PAUSE = 0, 1, 2
_TERMINAL_MARK, _STOP_MARK = 1, 2  # No snapshot starts with these.
_IMPOSSIBLE = -1
_INT = int(FigureKind.INT)
_RECENT_EDGES = 64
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
    ends: WordPtr
    onward: IndexPtr  # In a long run, for each terminal, the node at which the next pass starts.
    backup: WordPtr
    summaries: WordPtr
    helpers: WordPtr  # For each switch, how many words its request has, and how often it came.


def main(s: Store, job: int, size: int) -> int:
    """One entry for these jobs, so that the code that they share is compiled once."""
    if job == EXPLORE:
        return _explore(s, size)
    if job == PROBE:
        return _probe(s, size, size // 10)
    if job == START:
        return _intern(s, snapshots.save(s.pool.address))
    snapshots.restore(s.pool.address + s.offsets[size])
    return PAUSED


@outlined
def _intern(s: Store, end: int) -> int:
    """The node of the bytes that have just been written past the last node's."""
    count = s.header[NODES]
    begin = s.pool.address + s.offsets[count]
    size, mixed = end - begin, 0
    store(64, end, 0, 0)
    words, position = size + 7 >> 3, 0
    while position < words:
        mixed = stirred(mixed, word(begin, position))
        position += 1
    high = raw("lshr", stirred(mixed, size), 33)
    slot = high & s.header[TABLE_MASK]
    while entry := s.table[slot]:
        node = (entry & 0xFFFFFFFF) - 1
        alike = entry >> 32 == high and s.offsets[node + 1] - s.offsets[node] == size
        if alike and _same_bytes(s.pool.address + s.offsets[node], begin, size):
            return node
        slot = slot + 1 & s.header[TABLE_MASK]
    s.table[slot] = raw("or", raw("shl", high, 32), count + 1)
    s.offsets[count + 1], s.roles[count] = end - s.pool.address, UNEXPLORED
    s.header[NODES] = count + 1
    return count


def _same_bytes(left: int, right: int, size: int) -> bool:
    position = 0
    while position < size >> 3:
        if word(left, position) != word(right, position):
            return False
        position += 1
    rest = raw("xor", word(left, position), word(right, position))
    return size & 7 == 0 or raw("shl", rest, 64 - 8 * (size & 7)) == 0


def rehash(old: WordPtr, size: int, new: WordPtr, mask: int) -> None:
    for position in range(size):
        if entry := old[position]:
            slot = entry >> 32 & mask
            while new[slot]:
                slot = slot + 1 & mask
            new[slot] = entry


def innermost(frame: int) -> int:
    while frame and snapshots.layout(word(frame, 0), snapshots.ROLE) == snapshots.CALLING:
        frame = word(frame, snapshots.layout(word(frame, 0), snapshots.SIZE))
    return frame


def _copy(target: int, source: int, words: int) -> None:
    position = 0
    while position < words:
        set_word(target, position, word(source, position))
        position += 1


@outlined
def _load(at: int, backup: int) -> tuple[int, int, int, int]:
    """Restore a state. Returns its frame, its top, its innermost frame and that one's role."""
    snapshots.restore(at)
    frame, top = get_context("frame"), get_context("top")
    _copy(backup, get_context("arena"), top - get_context("arena") >> 3)
    inner = innermost(frame)
    return frame, top, inner, snapshots.layout(word(inner, 0), snapshots.ROLE) if inner else DRAWING


@outlined
def _advance(frame: int, top: int, backup: int, answer: int, records: int) -> int:
    _copy(get_context("arena"), backup, top - get_context("arena") >> 3)
    set_context("frame", frame)
    set_context("top", top)
    set_context("crowded", top + _BYTES_BETWEEN_PAUSES)
    set_context("answer", answer)
    set_context("weight", word_of(1.0))
    set_context("recorded", records)
    set_context("trial", get_context("trial") + 1)
    outcome = step()
    set_context("trial", get_context("trial") + 1)
    if outcome == _DONE and get_context("carrying"):
        _check_marks(records)
    return outcome


def _check_marks(position: int) -> None:
    """In the records, each counter must be a whole number, and each log complete."""
    listed, carrying = 0, get_context("carrying")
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


def _is_wrong() -> bool:
    return get_context("objection") != 0 or get_context("faults") != 0


def _reached(s: Store, outcome: int) -> int:
    """The node at which a step has arrived."""
    count = s.header[NODES]
    at = s.pool.address + s.offsets[count]
    if outcome == _PAUSE:
        return _intern(s, snapshots.save(at))
    if outcome == _STOP:
        return _stopped(s, get_context("stop")) if get_context("weight") else _IMPOSSIBLE
    onward = _next_start(s, at) if s.header[KEEPS_STATE] else 0
    count = s.header[NODES]
    at = s.pool.address + s.offsets[count]
    store(8, at, 0, _TERMINAL_MARK)
    records = s.header[RECORDS]
    made = get_context("recorded") - records
    _copy(at + 1, plus(get_context("keys"), records), made)
    _copy(plus(at + 1, made), plus(get_context("figures"), records), made)
    store(32, plus(at + 1, 2 * made), 0, onward)
    node = _intern(s, plus(at + 1, 2 * made) + 4 * s.header[KEEPS_STATE])
    if node == count:
        s.onward[s.header[TERMINALS]] = onward
        s.roles[node], s.details[node] = ENDED, s.header[TERMINALS]
        s.header[RECORDS] = s.ends[s.header[TERMINALS]] = records + made
        s.header[TERMINALS] += 1
    return node


def _next_start(s: Store, at: int) -> int:
    """The node of the state that a pass leaves. Like node 0 it has no frame, so it starts anew."""
    carrying = get_context("carrying")
    set_context("carrying", 0)
    set_context("frame", 0)
    end = snapshots.save(at)
    # A channel's total is known only within a pass, so one that outlives it must be in the state.
    set_context("faults", get_context("faults") | get_context("carried_on"))
    set_context("carrying", carrying)
    return _intern(s, end)


def _stopped(s: Store, number: int) -> int:
    at = s.pool.address + s.offsets[s.header[NODES]]
    store(8, at, 0, _STOP_MARK)
    set_word(at + 1, 0, number)
    node = _intern(s, at + 9)
    s.roles[node], s.details[node] = STOPPED, number
    return node


def _summary(s: Store, inner: int) -> int:
    """The address of the outcomes of a request. If there are none yet, where they should go."""
    size, mixed = s.helpers[2 * word(inner, 1)], 0
    for position in range(size):
        mixed = stirred(mixed, word(inner, position + 1))
    slot = raw("lshr", mixed, 40) & SUMMARY_SLOTS - 1
    while row := s.summaries[slot]:
        if _same_bytes(row, inner + 8, 8 * size):
            return plus(row, size)
        slot = slot + 1 & SUMMARY_SLOTS - 1
    s.header[ASKED] = inner
    return ~slot


def _room_left(s: Store, edge: int) -> int:
    count = s.header[NODES]
    used = s.offsets[count] + BYTES_A_NODE * count + BYTES_AN_EDGE * edge + 16 * s.header[RECORDS]
    used += 2 * (get_context("events") - s.header[FIRST_EVENT])
    if count > s.header[MOST_NODES] or used > s.header[MOST_BYTES]:
        return TOO_LARGE
    return TABLE_FULL if 2 * count > s.header[TABLE_MASK] else PAUSED


def _expand(s: Store, node: int) -> int:
    frame, top, inner, role = _load(s.pool.address + s.offsets[node], s.backup.address)
    if role == CHOOSING and get_context("secret"):
        s.header[ASKED] = word(inner, 0)
        return SEES_A_SECRET
    if role == CHOOSING and s.header[HIDES]:
        s.views[node] = word(inner, 4)
    count, outcomes = word(inner, 1) if inner else 1, 0
    detail = word(inner, 0) | (word(inner, 2) if role == CHOOSING else 0) << 32 if inner else 0
    if role == REQUESTING and load(8, get_context("switches"), count):
        outcomes = _summary(s, inner)
        if outcomes < 0:
            set_context("answer", ~outcomes)
            return NEEDS_SUMMARY
        s.helpers[2 * count + 1] += 1
    if role == REQUESTING:
        count = word(outcomes, 0) if outcomes else 1
    if count > s.header[MOST_NODES]:
        s.header[ASKED] = -count
        return TOO_LARGE
    edge = unmarked = s.first[node]
    if trouble := _room_left(s, edge):
        return trouble
    merging = role == DRAWING or (role != CHOOSING and s.header[MERGING] != 0)
    ending, branch = PAUSED, 0
    while branch < count:
        answer, weight, events = 0 if role == REQUESTING else branch, 1.0, get_context("events")
        if outcomes:  # A count and a width, then for each outcome its chance and its words.
            answer = plus(outcomes, 3 + branch * (1 + word(outcomes, 1)))
            weight = as_float(word(answer, -1))
        set_context("edge", edge)
        known = s.header[NODES]
        if weight < 0:
            target, weight = _stopped(s, LOST), -weight
        else:
            target = _reached(s, _advance(frame, top, s.backup.address, answer, s.header[RECORDS]))
            weight *= as_float(get_context("weight"))
        branch += 1
        if _is_wrong():
            return WRONG_GUESS
        if target == _IMPOSSIBLE:
            continue
        if s.header[NODES] != known:
            if trouble := _room_left(s, edge):
                return trouble
            ending = NEW_STOP if s.roles[target] == STOPPED else ending
        alike = edge - 1 if merging and target < known and get_context("events") == events else -1
        oldest = max(unmarked, edge - _RECENT_EDGES)
        while alike >= oldest and s.targets[alike] != target:
            alike -= 1
        if alike >= oldest:
            s.weights[alike] += weight
        else:
            s.targets[edge], s.weights[edge] = target, weight
            edge += 1
            unmarked = unmarked if get_context("events") == events else edge
            if edge & 0xFFF == 0 and (trouble := _room_left(s, edge)):
                return trouble
    for position in range(s.first[node], edge if role == DRAWING else 0):
        s.weights[position] /= count
    s.roles[node], s.details[node], s.carried[node] = role, detail, get_context("carrying")
    s.first[node + 1] = edge
    return ending


def _explore(s: Store, until: int) -> int:
    """Expand nodes in the order in which they were found."""
    while (node := s.header[EXPLORED]) < min(until, s.header[NODES]):
        ending, events = PAUSED, get_context("events")
        if s.roles[node] == UNEXPLORED:
            ending = _expand(s, node)
        else:
            s.first[node + 1] = s.first[node]
        if ending not in (PAUSED, NEW_STOP):
            set_context("events", events)
            return ending
        s.header[EXPLORED] = node + 1
        if ending == NEW_STOP:
            return NEW_STOP
    return PAUSED


def _probe(s: Store, steps: int, longest: int) -> int:
    """Play at random, to find wrong guesses before much has been built on them."""
    scratch, events = s.pool.address + s.offsets[s.header[NODES]], get_context("events")
    at, depth, luck = s.pool.address, 0, 0
    while steps > 0:
        frame, top, inner, role = _load(at, s.backup.address)
        count = word(inner, 1) if inner and role != REQUESTING else 1
        luck = stirred(luck, steps)
        branch, outcome, tries = raw("lshr", luck, 2) % count, _STOP, 0
        while tries < count and (tries == 0 or get_context("weight") == 0):
            answer = (branch + tries) % count
            outcome = _advance(frame, top, s.backup.address, answer, s.header[RECORDS])
            tries += 1
        depth, at = depth + 1, s.pool.address
        steps -= 1 + (top - get_context("arena") >> 10)
        if outcome == _PAUSE and depth < longest:
            snapshots.save(at := scratch)
        else:
            depth = 0
        set_context("events", events)
        if _is_wrong():
            return WRONG_GUESS
        if outcome == _STOP:  # That can take long, and exploring will report it.
            steps -= longest
    return PAUSED
