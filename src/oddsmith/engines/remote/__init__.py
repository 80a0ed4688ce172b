"""Runs on a Dask cluster, whose workers have oddsmith but none of the designer's files.

On the designer's machine, `backend` makes tasks of a run's trials, `payload` packs the job with its
`model_files`, and `cluster` talks to Dask. On a worker, `hosts` passes each task to a `host`.
"""
