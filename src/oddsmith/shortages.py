"""A full disk or a lack of memory, in words, whichever error it came as."""

import errno
import sys

_NO_ROOM = {errno.ENOSPC, errno.EFBIG, getattr(errno, "EDQUOT", errno.ENOSPC)}
# What a thread and a library say when there is no address space for them.
_SIGNS = ("can't start new thread", "failed to map segment", "cannot allocate memory")


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def _address_limit() -> int | None:
    """In MB."""
    if sys.platform == "win32":
        return None
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit >> 20


def _out_of_memory() -> str:
    if limit := _address_limit():
        return (
            f"Out of memory: this process may reserve only {limit:,} MB (`ulimit -v`). oddsmith "
            "reserves far more than it uses. Raise that limit, or lower --threads or --max-memory."
        )
    return "Out of memory. Close other programs, or lower --threads or --max-memory."


def with_address_limit(message: str) -> str:
    """A trial that is said to have passed --max-memory may have met this limit first."""
    if (limit := _address_limit()) and "memory" in message.lower() and "ulimit" not in message:
        return f"{message}\nThe cause may be that `ulimit -v` allows only {limit:,} MB."
    return message


def shortage_behind(error: BaseException | None) -> str | None:
    """None if neither it nor an error that led to it is a shortage."""
    while error:
        if isinstance(error, OSError) and is_full_disk(error):
            what = error.filename or "the output or a temporary file"
            return f"Cannot write {what}: {error.strerror}. Free some space on that disk."
        if isinstance(error, MemoryError) or any(it in str(error).lower() for it in _SIGNS):
            return _out_of_memory()
        error = error.__cause__ or error.__context__
    return None
