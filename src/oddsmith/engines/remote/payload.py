"""Serializes a job with all that it needs on a machine that has none of its files."""

import os
import pickle
import sys
from pathlib import Path

from oddsmith.engines.models.user_code import is_users
from oddsmith.engines.remote.model_files import gather, portable
from oddsmith.engines.sample.job import Job
from oddsmith.engines.sample.serialized_job import SerializedJob

# A study sends its job many times, and an edit made meanwhile must not reach the later points.
_last: tuple[Job, bytes] | None = None


def payload_of(job: Job) -> bytes:
    global _last
    if _last is None or _last[0] is not job:
        _last = job, _pack(job)
    return _last[1]


def unpacked_job(payload: bytes, root: Path) -> Job:
    """Takes over the process: see `ModelFiles.unpack`."""
    model_files, file, serialized = pickle.loads(payload)
    model_files.unpack(root)
    job: Job = serialized.open(file and root.joinpath(*file))
    return job


def _pack(job: Job) -> bytes:
    model, serialized = job.model, SerializedJob(job)
    files = model.files
    folders = [Path(os.path.abspath(each)) for each in sys.path]
    for name in serialized.modules:
        if (file := getattr(sys.modules[name], "__file__", None)) and Path(file) != model.file:
            files.append(Path(file))
            packages = Path(file).parents[: name.count(".") + (Path(file).stem == "__init__") + 1]
            files += [each / "__init__.py" for each in packages[:-1]]
            folders.append(packages[-1])
    ours = Path(__file__).parents[3]
    folders = [each for each in dict.fromkeys(folders) if is_users(str(each)) and each != ours]
    names = [os.fspath(each) for each in job.arguments.values() if isinstance(each, str | Path)]
    model_files = gather(files, serialized.sources, names, folders)
    return pickle.dumps((model_files, model.file and portable(model.file), serialized))
