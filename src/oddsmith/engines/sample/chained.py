"""Native code for a long run, whose trials carry state: see `engines/chains.py`.

The code plays a whole chain as one native trial, so its records are split again into passes.
"""

from collections.abc import Hashable, Mapping

import numpy as np

from oddsmith.compiler import native
from oddsmith.compiler.contract import TrialRecords
from oddsmith.compiler.runtime.chains import ENDS, MEASURED, RUNNING, WARM_UP
from oddsmith.engines import chains


class ChainSampler:
    def __init__(self, sampler: native.Sampler) -> None:
        self._sampler = sampler
        self.labels, self.notes = sampler.labels, sampler.notes
        self.fingerprint = sampler.fingerprint

    def runner(self, arguments: Mapping[str, object]) -> "ChainRunner":
        return ChainRunner(self._sampler, arguments)


class ChainRunner(native.NativeRunner):
    def __init__(self, sampler: native.Sampler, arguments: Mapping[str, object]) -> None:
        self._control = np.zeros(ENDS + chains.LONGEST, np.int64)
        super().__init__(sampler, arguments, self._control.ctypes.data)

    @property
    def current_trial(self) -> int:
        """In a warm-up, the trial that it leads to."""
        return super().current_trial + max(0, self._passes - int(self._control[WARM_UP]))

    @property
    def progress(self) -> Hashable:
        return super().current_trial, self._passes

    @property
    def _passes(self) -> int:
        return int(self._control[RUNNING:ENDS].max())

    def run(self, seed: int, start: int, stop: int) -> TrialRecords:
        """The chain that begins at `start`, as far as `stop`. A stop gives it all up."""
        assert stop - start <= chains.LONGEST
        self._control[[WARM_UP, MEASURED]] = chains.warm_up(seed, start), stop - start
        whole = super().run(seed, start, start + 1)
        if whole.stop:
            return whole
        return TrialRecords(
            whole.keys, whole.figures, self._control[ENDS : ENDS + stop - start].copy()
        )
