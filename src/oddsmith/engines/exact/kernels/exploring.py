"""Builds the graph of states, by merging the batches from `stepping.py` in their nodes' order.

Equal snapshots are found through a hash table.
"""

from oddsmith.compiler.runtime import snapshots
from oddsmith.compiler.runtime.channel_events import EVENT_WORDS
from oddsmith.compiler.runtime.primitives import copy_words, outlined, raw
from oddsmith.compiler.runtime.raw import WordPtr, as_float, plus, set_word, word
from oddsmith.compiler.runtime.snapshots import DRAWING
from oddsmith.engines.exact.kernels import stepping
from oddsmith.engines.exact.kernels.stepping import (
    BRANCH,
    CURSOR,
    EDGES,
    END,
    ENDED,
    ENTRY_HEAD,
    EVENT_COUNT,
    EVENT_CURSOR,
    EVENTS,
    EXPLORED,
    HASH,
    KEEPS_STATE,
    KIND,
    LAST,
    MOST_BYTES,
    MOST_NODES,
    NEW_STOP,
    NEXT_START,
    NODE,
    NODES,
    ONWARD,
    PAUSED,
    RECORDS,
    SIZE,
    STOPPED,
    TABLE_FULL,
    TABLE_MASK,
    TERMINALS,
    TOO_LARGE,
    TOUCHED,
    UNEXPLORED,
    UNMARKED,
    WEIGHT,
    Scratch,
    Store,
)

START, PROBE, EXPLORE, STEP, MERGE, RESTORE = range(6)
BYTES_A_NODE, BYTES_AN_EDGE = 110, 16  # with what solving adds
_RECENT_EDGES = 64
_CACHED_BYTES, _READ_AHEAD = 1 << 14, 64


def main(s: Store, own: Scratch, job: int, size: int, room: int) -> int:
    """One entry for these jobs, so that the code that they share is compiled once."""
    if job == EXPLORE:
        return _explore(s, own, size)
    if job == STEP:
        return stepping.step_nodes(s, own, size, room)
    if job == MERGE:
        return _merge(s, own)
    if job == PROBE:
        return stepping.probe(s, own, size, size // 10)
    if job == START:
        entry = plus(own.batch.address, stepping.BATCH_HEAD)
        stepping.sealed(entry, UNEXPLORED, snapshots.save(plus(entry, ENTRY_HEAD)))
        return _intern(s, entry)
    snapshots.restore(s.pool.address + s.offsets[size])
    return PAUSED


def _explore(s: Store, own: Scratch, until: int) -> int:
    """Step and merge in turn, from where the batch was left. This is for one thread alone."""
    trouble = _merge(s, own)
    while not trouble and (own.batch[NODE] < min(until, s.header[NODES]) or own.batch[BRANCH]):
        most = max(own.batch[NODE] + 1, min(until, s.header[NODES]))
        trouble = stepping.step_nodes(s, own, most, _CACHED_BYTES)
        if trouble != stepping.WRONG_GUESS:
            trouble = _merge(s, own) or trouble  # Stepping will meet its own trouble again.
    return trouble


@outlined
def _intern(s: Store, entry: int) -> int:
    """The node that has the entry's bytes."""
    begin, size, high = plus(entry, ENTRY_HEAD), word(entry, SIZE), word(entry, HASH)
    mask = s.header[TABLE_MASK]
    slot = high & mask
    while held := s.table[slot]:
        node = (held & 0xFFFFFFFF) - 1
        alike = held >> 32 == high and s.offsets[node + 1] - s.offsets[node] == size
        if alike and stepping.same_bytes(s.pool.address + s.offsets[node], begin, size):
            return node
        slot = slot + 1 & mask
    count = s.header[NODES]
    copy_words(s.pool.address + s.offsets[count], begin, size + 7 >> 3)
    s.table[slot] = raw("or", raw("shl", high, 32), count + 1)
    s.offsets[count + 1], s.roles[count] = s.offsets[count] + size, UNEXPLORED
    s.header[NODES] = count + 1
    return count


def rehash(old: WordPtr, size: int, new: WordPtr, mask: int) -> None:
    for position in range(size):
        if entry := old[position]:
            slot = entry >> 32 & mask
            while new[slot]:
                slot = slot + 1 & mask
            new[slot] = entry


def _read_ahead(s: Store, entry: int, end: int) -> int:
    """Touch what the next entries will need. These reads overlap, where merging's would wait."""
    mask, touched, at, count = s.header[TABLE_MASK], 0, entry, 0
    while at < end and count < _READ_AHEAD:
        touched = raw("or", touched, s.table[word(at, HASH) & mask])
        at, count = stepping.following(at), count + 1
    while entry < at:
        node = max(0, (s.table[word(entry, HASH) & mask] & 0xFFFFFFFF) - 1)
        touched = raw("or", touched, s.pool[s.offsets[node]])
        entry = stepping.following(entry)
    s.header[TOUCHED] = touched
    return at


def _lack_of_room(s: Store) -> int:
    count = s.header[NODES]
    used = s.offsets[count] + BYTES_A_NODE * count + BYTES_AN_EDGE * s.header[EDGES]
    used += 16 * (s.header[RECORDS] + s.header[EVENTS])
    if count > s.header[MOST_NODES] or used > s.header[MOST_BYTES]:
        return TOO_LARGE
    return TABLE_FULL if 2 * count > s.header[TABLE_MASK] else PAUSED


@outlined
def _merge(s: Store, own: Scratch) -> int:
    """Add the batch's entries to the graph. If it has to return first, it can be called again."""
    entry, end, trouble = own.batch[CURSOR], own.batch[END], PAUSED
    touched = entry
    while entry < end and not (trouble := trouble or _lack_of_room(s)):
        if entry >= touched:
            touched = _read_ahead(s, entry, end)
        after = stepping.following(entry)
        if word(entry, KIND) == LAST:
            _finish_node(s, entry)
        else:
            trouble = _add_edge(s, own, entry)
        entry = after
    own.batch[CURSOR] = entry
    return trouble


def _add_edge(s: Store, own: Scratch, entry: int) -> int:
    kind, known = word(entry, KIND), s.header[NODES]
    if kind == ENDED and s.header[KEEPS_STATE]:
        set_word(entry, ENTRY_HEAD, word(entry, ENTRY_HEAD) + (s.header[ONWARD] << 8))
        set_word(entry, HASH, word(entry, HASH) ^ s.header[ONWARD] * 0x9E3779B1 & 0x7FFFFFFF)
    target = _intern(s, entry)
    if kind == NEXT_START:
        s.header[ONWARD] = target
        return PAUSED
    if target == known and kind == ENDED:
        _add_terminal(s, target, plus(entry, ENTRY_HEAD + 1), word(entry, SIZE) >> 4)
    elif target == known and kind == STOPPED:
        s.roles[target], s.details[target] = STOPPED, word(entry, ENTRY_HEAD + 1)
    edge, events = s.header[EDGES], word(entry, EVENT_COUNT)
    may_merge = word(entry, stepping.MAY_MERGE) and target < known and not events
    alike, oldest = edge - 1 if may_merge else -1, max(s.header[UNMARKED], edge - _RECENT_EDGES)
    while alike >= oldest and s.targets[alike] != target:
        alike -= 1
    if alike >= oldest:
        s.weights[alike] += as_float(word(entry, WEIGHT))
        return PAUSED
    s.targets[edge], s.weights[edge] = target, as_float(word(entry, WEIGHT))
    s.header[EDGES] = edge + 1
    if events:
        s.header[UNMARKED], first = edge + 1, s.header[EVENTS]
        copy_words(plus(s.events.address, first), own.batch[EVENT_CURSOR], EVENT_WORDS * events)
        for number in range(events):
            s.events[first + EVENT_WORDS * number] = edge
        s.header[EVENTS] += EVENT_WORDS * events
        own.batch[EVENT_CURSOR] = plus(own.batch[EVENT_CURSOR], EVENT_WORDS * events)
    return NEW_STOP if target == known and kind == STOPPED else PAUSED


def _add_terminal(s: Store, node: int, keys: int, made: int) -> None:
    number, records = s.header[TERMINALS], s.header[RECORDS]
    copy_words(plus(s.keys.address, records), keys, made)
    copy_words(plus(s.figures.address, records), plus(keys, made), made)
    s.onward[number], s.roles[node], s.details[node] = s.header[ONWARD], ENDED, number
    s.header[RECORDS] = s.ends[number] = records + made
    s.header[TERMINALS] = number + 1


def _finish_node(s: Store, entry: int) -> None:
    node, edge, role = s.header[EXPLORED], s.header[EDGES], word(entry, stepping.ROLE)
    if role != UNEXPLORED:
        s.roles[node], s.details[node] = role, word(entry, stepping.DETAIL)
        # These two arrays take no memory in a model that has no use for them.
        if carried := word(entry, stepping.CARRIED):
            s.carried[node] = carried
        if view := word(entry, stepping.VIEW):
            s.views[node] = view
        for position in range(s.first[node], edge if role == DRAWING else 0):
            s.weights[position] /= word(entry, stepping.COUNT)
        s.helpers[2 * word(entry, stepping.SWITCH) + 1] += 1
    s.first[node + 1] = s.header[UNMARKED] = edge
    s.header[EXPLORED] = node + 1
