"""Finished points, kept on disk as they come, so that a sweep that is killed can go on.

Format 2: the cache's folder `sweeps-2` has a file for each model and its settings, named by their
digest. A line is a CRC-32 in 8 hex digits, and then one point as JSON. Lines are only ever
added, and one that fails its check is passed over.
"""

import base64
import json
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from oddsmith.engines.bots.settings import file_of
from oddsmith.engines.identity import Unknowable, cache_key, identity
from oddsmith.engines.metrics.logs import TimeAxis
from oddsmith.engines.metrics.results import Metric, Series
from oddsmith.files import cache_folder, digest_of, evict
from oddsmith.notes import Note
from oddsmith.places import Place
from oddsmith.progress import Interrupted, Progress, translated
from oddsmith.studies import variants
from oddsmith.studies.points import Evaluator, ParamValues
from oddsmith.studies.settings import NOT_REACHED, Point

# The file of a point, and its name there.
CacheKey: TypeAlias = tuple[str, str]

_FOLDER = "sweeps-2"
_DAYS_KEPT = 30
_PLAIN = (type(None), bool, int, float, str)


class ResumableSweep:
    """Evaluates the points that are not saved already, and saves them."""

    def __init__(self, evaluator: Evaluator, trials: int, reuse: bool) -> None:
        self._evaluator, self._trials, self._reuse = evaluator, trials, reuse
        self.reused = 0
        self.notes: dict[Note, None] = {}
        job, method = evaluator.job, evaluator.method
        how = method.exact or (job.seed, trials, method.bots, method.engine)
        measuring = job.model.keeps_state, sorted(job.model.pooled), sorted(job.model.counts)
        self._settings = repr((how, job.limits, measuring, job.model.log))
        self._folder = cache_folder() / _FOLDER
        self._saved: dict[str, dict[str, Any]] = {}
        self._file: tuple[str, BinaryIO] | None = None
        self._can_write = True

    def evaluate(
        self, points: Sequence[ParamValues], on_point: Callable[[Point, int], None] | None = None
    ) -> list[Point]:
        """`on_point` gets each new point, and how many are done. Ctrl-C raises `Interrupted`."""
        found: dict[int, Point] = {}
        index_of = {id(params): index for index, params in enumerate(points)}

        def note(point: Point) -> None:
            found[index_of[id(point.params)]] = point
            if on_point:
                on_point(point, len(found))

        def in_order() -> list[Point]:
            left = partial(Point, metrics=None, error=NOT_REACHED, engine=self._evaluator.engine)
            return self._evaluator.keys.filled(
                [found.get(index) or left(params) for index, params in enumerate(points)]
            )

        try:
            self._find(points, found, note)
        except KeyboardInterrupt:
            if any(point.metrics for point in found.values()):
                raise Interrupted(in_order) from None
            raise
        return in_order()

    def _find(
        self, points: Sequence[ParamValues], found: dict[int, Point], note: Callable[[Point], None]
    ) -> None:
        before = 0  # The points that were measured before this batch.
        groups = variants.grouped_by_load(points, self._evaluator.job.model)
        # A cluster takes all points at once. Here, each load of the model is used while it lasts.
        batches = [groups] if self._evaluator.method.cluster else [[each] for each in groups]

        def overall(now: Progress) -> Progress:
            """Reused points are left out, as they would make the time left look too short."""
            each = self._trials or 1
            return Progress(before * each + now.done, (len(points) - self.reused) * each, now.unit)

        evict(self._folder, days=_DAYS_KEPT)
        with closing(self), translated(overall):
            for batch in batches:
                keys: dict[int, CacheKey | None] = {}
                for indices in batch:
                    for index, key in zip(indices, self._keys([points[each] for each in indices])):
                        if point := self._read(key):
                            found[index] = replace(point, params=points[index])
                            self.reused += 1
                        else:
                            keys[index] = key
                self._measure([points[each] for each in keys], [*keys.values()], note)
                before += len(keys)

    def _measure(
        self, points: list[ParamValues], keys: list[CacheKey | None], note: Callable[[Point], None]
    ) -> None:
        key_of = {id(params): key for params, key in zip(points, keys)}

        def keep(point: Point) -> None:
            self._write(key_of[id(point.params)], point)
            note(point)

        self._evaluator.evaluate(points, self._trials, on_point=keep)

    def _keys(self, points: list[ParamValues]) -> list[CacheKey | None]:
        """For points with the same cells. Plain values need no digest of their own."""
        try:
            if all(type(value) in _PLAIN for params in points for value in params.values()):
                file = self._file_of(points[0])
                return [(file, repr(params)) for params in points]
            return [(self._file_of(params), "") for params in points]
        except Unknowable as what:
            self.notes[
                Note(
                    "not_saved",
                    "Finished points are not saved: the model runs in CPython and uses "
                    f"{what}, so a change in what it reads could go unseen.",
                    "Read data at the top of the file.",
                )
            ] = None
            return [None] * len(points)

    def _file_of(self, params: ParamValues) -> str:
        job, program = self._evaluator.compiled_for(params)
        model = identity(job.model, job.arguments, job.defines, program and program.fingerprint)
        starts = [file_of(bot, "start", job.arguments) for bot in job.model.bots]
        return cache_key(model, self._settings, *map(digest_of, filter(None, starts)))

    def _read(self, key: CacheKey | None) -> Point | None:
        if key is None or not self._reuse:
            return None
        file, name = key
        if file not in self._saved:
            self._saved = {file: _entries(self._folder / file)}
        entry = self._saved[file].get(name)
        return entry and _point(entry)

    def _write(self, key: CacheKey | None, point: Point) -> None:
        # A failure is tried again: it may have come from a busy machine.
        if key is None or point.error or not self._can_write:
            return
        file, name = key
        text = json.dumps({"key": name, **_entry(point)}, default=np.generic.item).encode()
        try:
            if self._file is None or self._file[0] != file:
                self.close()
                self._folder.mkdir(parents=True, exist_ok=True)
                self._file = file, (self._folder / file).open("ab", buffering=0)
            # The break comes first, to end a line that a kill left unfinished.
            self._file[1].write(b"\n%08x%s" % (zlib.crc32(text), text))
        except OSError as error:
            self._can_write = False
            self.notes[
                Note(
                    "not_saved",
                    f"Finished points are not saved in {self._folder}: {error.strerror}.",
                    "Set ODDSMITH_CACHE to a folder with room.",
                )
            ] = None

    def close(self) -> None:
        if self._file:
            self._file[1].close()
            self._file = None


def _entries(file: Path) -> dict[str, Any]:
    entries = {}
    with suppress(OSError), file.open("rb") as lines:
        for line in lines:
            check, text = line[:8], line[8:].rstrip(b"\n")
            if text and check == b"%08x" % zlib.crc32(text):
                entry = json.loads(text)
                entries[entry["key"]] = entry
    return entries


def _entry(point: Point) -> dict[str, Any]:
    metrics = {
        name: [vars(each) for each in metric.series] if isinstance(metric, Series) else vars(metric)
        for name, metric in (point.metrics or {}).items()
    }
    batches = point.batches and [
        (*name, base64.b64encode(sums.astype("<f8").tobytes()).decode())
        for name, sums in point.batches.items()
    ]
    return {
        "metrics": metrics,
        "axes": {
            name: vars(each.axis)
            for name, each in (point.metrics or {}).items()
            if isinstance(each, Series) and each.axis
        },
        "trials": point.trials,
        "batches": batches or None,
        "notes": [{**vars(n), "place": n.place and vars(n.place)} for n in point.notes],
        "engine": point.engine,
    }


def _point(entry: dict[str, Any]) -> Point:
    axes = {
        name: TimeAxis(**each | {"times": tuple(each["times"])})
        for name, each in entry.get("axes", {}).items()
    }
    metrics = {
        name: Series([*map(_metric, each)], axes.get(name))
        if isinstance(each, list)
        else _metric(each)
        for name, each in entry["metrics"].items()
    }
    batches = entry["batches"] and {
        (name, position): np.frombuffer(base64.b64decode(text), "<f8").reshape(2, -1)
        for name, position, text in entry["batches"]
    }
    notes = (Note(**n | {"place": n["place"] and Place(**n["place"])}) for n in entry["notes"])
    return Point({}, metrics, None, entry["trials"], batches, tuple(notes), entry["engine"])


def _metric(fields: dict[str, Any]) -> Metric:
    pairs: dict[str, Any] = {
        name: tuple(fields[name]) for name in ("ci95", "extremes") if fields[name]
    }
    pairs["distribution"] = [*map(tuple, fields["distribution"])]
    return Metric(**fields | pairs)
