"""The context: a block of words through which native code and its Python driver communicate.

Each thread has its own, and every compiled function takes its address. By line, `FIELDS` holds the
stream, the arena and the limits; the trial and its records; calls of CPython; pauses and snapshots;
the exact engine's requests and guesses; its channels; the bots' control block and the meter;
and branch coverage.
"""

from enum import IntEnum

import numpy as np

from oddsmith.compiler.ir.coverage import MOST_MARKS

HOST_ARGUMENTS = 64
POWER_BITS, POWER_ENTRY = 9, 4  # for each cache of `support.POWER`: its size, an entry's words
FIELDS = {
    name: position
    for position, name in enumerate(
        """
        stream top limit arena crowded roots stop interrupt depth most_depth stack stack_floor
        trial image image_bytes keys figures ends recorded record_room
        host host_cache host_answer
        frame answer frozen layouts flags bytes queue result
        stepper task request weight classes switches objection secret
        asymmetric renaming summing kinds
        carrying carried_on rising falling faults steps logged edge events events_end
        again control instructions_left
        marks
        """.split()  # noqa: SIM905
    )
}
FIELDS["host_arguments"] = FIELDS["marks"] + MOST_MARKS
FIELDS["powers"] = FIELDS["host_arguments"] + HOST_ARGUMENTS


class Status(IntEnum):
    """How a compiled function returned."""

    DONE = 0
    STOPPED = 1  # The context's `stop` says why.
    PAUSED = 2


class Context:
    def __init__(self) -> None:
        self.words = np.zeros(FIELDS["powers"] + (2 * POWER_ENTRY << POWER_BITS), np.int64)
        self.address = self.words.ctypes.data

    def take_marks(self, count: int) -> int:
        """Read and clear the marks of branch coverage, packed as in `TrialRecords.marks`."""
        words = self.words[FIELDS["marks"] :][:count]
        seen = words.view(np.uint8).reshape(-1, 8)[:, :2]
        bits = int.from_bytes(np.packbits(seen, bitorder="little").tobytes(), "little")
        words[:] = 0
        return bits

    def __getitem__(self, name: str) -> int:
        return int(self.words[FIELDS[name]])

    def __setitem__(self, name: str, word: int) -> None:
        self.words[FIELDS[name]] = word
