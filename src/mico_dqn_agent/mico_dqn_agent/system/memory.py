"""How much memory there is, and which errors mean that it ran out."""

import os
import re
import resource
from pathlib import Path

CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")  # a container's
# Only Python and NumPy raise MemoryError. These are the words of torch, MuJoCo, C++, the loader and `threading`.
SIGNS = re.compile(
    r"(can't|cannot|could not|failed to) allocate|out of memory|bad_alloc|failed to map segment|cannot map zero-fill"
    r"|can't start new thread",
    re.IGNORECASE,
)


def _address_space() -> int | None:
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def memory_limit() -> int:
    """In bytes: the machine's, the container's or that of `ulimit -v`, whichever is least."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), _address_space()]
    if CGROUP_LIMIT.exists() and (text := CGROUP_LIMIT.read_text().strip()).isdecimal():
        limits.append(int(text))
    return min(filter(None, limits))


def shortage(error: BaseException | None) -> str | None:
    """One line for the user, if a lack of memory is behind `error`."""
    while error and not (isinstance(error, MemoryError) or SIGNS.search(str(error))):
        error = error.__cause__ or error.__context__
    if error is None:
        return None
    limit = _address_space()
    cause = f" under `ulimit -v` of {limit / 1e9:.1f} GB: raise that" if limit else ": free some"
    return f"out of memory{cause}, or use a smaller replay_size, fewer worlds or smaller batches"
