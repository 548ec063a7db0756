"""Measure one job. The runner starts this in a fresh process, and reads one line."""

import ctypes
import json
import os
import re
import resource
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

from measure import cpu_seconds

from scoreboard.jobs import JOBS, TWO_CORES
from scoreboard.table import Job


def memory(field: str) -> float:
    """A figure of this process, in MB, from Linux."""
    return (
        int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])
        * 1024e-6
    )


def compiled_loops() -> int:
    return len(list(Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.nbc")))


def once(call) -> dict:
    """The CPU seconds of one call, the memory that it added, and the process's peak."""
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed memory unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = memory("VmRSS")
    seconds = cpu_seconds(call)
    peak = memory("VmHWM")
    return {"s": seconds, "MB": max(0, peak - before), "process MB": peak}


def warm(call, row: dict) -> dict:
    """Short calls are repeated, and so is one that had to compile."""
    loops, found = compiled_loops(), once(call)
    if compiled_loops() > loops:
        slow, found = found, once(call)
        row["compile"] += slow["s"] - found["s"]
    if found["s"] < 0.4:
        found["s"] = median([found["s"], cpu_seconds(call), cpu_seconds(call)])
    return found


def first(job: Job, scratch: Path) -> dict:
    data = job.data.load(scratch, next(iter(job.data.shapes)))
    found = once(partial(job.call, data))
    return {"first": found["s"], "first compiled": compiled_loops() > 0, "cold": found}


def speed(job: Job, scratch: Path, patience: str) -> dict:
    row = first(job, scratch) | {"compile": 0, "peers": {}}
    cold = row.pop("cold")
    for size in job.data.shapes:
        if size == "10x" and 10 * row["usual"]["s"] > float(patience):
            break
        data = job.data.load(scratch, size)
        # For one long job the first call will do, unless it compiled.
        alone = len(job.data.shapes) == 1 and cold["s"] > 10 and not compiled_loops()
        row[size] = cold if alone else warm(partial(job.call, data), row)
        if job.command:
            largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
            row[size]["MB"] = largest * 1024e-6
        del data
    # Peers come last, so that their libraries do not count as our memory.
    for peer in job.peers:
        if peer.size in row:
            row["peers"][peer.name] = peer.seconds(partial(job.data.load, scratch))
    return row


def cores(job: Job, scratch: Path) -> dict:
    """Elapsed seconds, the best of two calls: the first also starts the workers."""
    from joblib import parallel_config

    data, row = job.data.load(scratch, "usual"), {"load": os.getloadavg()[0]}
    for backend, n_jobs in (("sequential", 1), ("threading", 2), ("loky", 2)):
        times = []
        with parallel_config(backend=backend, n_jobs=n_jobs):
            for _ in range(2):
                start = time.perf_counter()
                job.call(data)
                times.append(time.perf_counter() - start)
        row[backend] = min(times)
    return row


if __name__ == "__main__":
    part, name, folder, *more = sys.argv[1:]
    job = (TWO_CORES if part == "cores" else JOBS)[name]
    row = {"first": first, "speed": speed, "cores": cores}[part](
        job, Path(folder), *more
    )
    print("\n" + json.dumps(row))
