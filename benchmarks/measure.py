"""Timing, memory and printing that every benchmark shares.

Times are CPU seconds. `make bench` sets one BLAS thread for us and the peers alike.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
# Validation data that may not be redistributed; rows that need them are skipped.
SHARED = Path(os.environ.get("RARE_OMICS_SHARED", ROOT.parent / "shared"))
RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
# PyWGCNA, pgmpy and adelie pin other versions of NumPy and pandas.
PEER_PYTHON = os.environ.get("PEER_PYTHON", sys.executable)


def _clock() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cpu_seconds(job: Callable[[], object]) -> float:
    """Time one call, with any programs that it runs."""
    start = _clock()
    job()
    return _clock() - start


def first_and_warm(job: Callable[[], object], repeats: int = 3) -> tuple[float, float]:
    """Time the first call, and the median of the next `repeats`."""
    return cpu_seconds(job), median(cpu_seconds(job) for _ in range(repeats))


def peak_bytes(job: Callable[[], object]) -> int:
    """The most that Python and NumPy held at once during a call, inputs aside."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def machine_factor() -> float:
    """Scale for recorded R times, whose machine took 0.24 s for this product."""
    matrix = np.random.default_rng(0).normal(size=(2000, 2000))
    return first_and_warm(lambda: matrix @ matrix)[1] / 0.24


def run_peer(command: list[str], tables: list, script: str | None = None) -> list[str]:
    """Append the tables' files to `command`; its output lines, or none if it fails."""
    if not shutil.which(command[0]):
        return []
    with TemporaryDirectory() as folder:
        files = [f"{folder}/{index}" for index in range(len(tables))]
        for file, table in zip(files, tables, strict=True):
            np.r_[np.shape(table), np.ravel(table)].astype(float).tofile(file)
        run = subprocess.run(
            [*command, *files], input=script, capture_output=True, text=True
        )
    return run.stdout.splitlines() if run.returncode == 0 else []


def run_r(package: str, code: str, tables: list, rscript: str = RSCRIPT) -> list:
    """Run `code` on each table `x`. It sets `out` to numbers, which are returned."""
    script = f"""library({package})
    for (file in commandArgs(TRUE)) {{
        x <- readBin(file, "double", file.size(file) / 8)
        x <- matrix(x[-(1:2)], x[1], x[2], byrow = TRUE)
        {code}
        cat("\\nOUT", out, "\\n")
    }}"""
    lines = run_peer([rscript, "-"], tables, script)
    return [np.array(line.split()[1:], float) for line in lines if line[:3] == "OUT"]


def run_python(peer: str, x: pd.DataFrame) -> dict[str, float]:
    """What a peer of pinned_peers.py reports; nothing if it is not installed."""
    script = Path(__file__).with_name("pinned_peers.py")
    lines = run_peer([PEER_PYTHON, str(script), peer], [x])
    return json.loads(lines[-1]) if lines else {}


def rate(hits: int, trials: int) -> str:
    """Write a simulated rate with its exact 95% interval."""
    from scipy.stats import binomtest  # late, as it would flatter first calls

    low, high = binomtest(int(hits), trials).proportion_ci()
    return f"{hits / trials:.1%} ({low:.1%} to {high:.1%})"


def show(title: str, rows: list[dict[str, object]]) -> None:
    """Print one table of results."""
    table = pd.DataFrame(rows).to_string(index=False, float_format="{:.3g}".format)
    print(f"\n{title}\n{table}", flush=True)


def publish(page: str, name: str, rows: list[dict[str, object]]) -> None:
    """Write a table into a page, after the comment that has its `name`."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    table = "".join(f"| {' | '.join(map(str, each))} |\n" for each in lines)
    before, mark, rest = (
        (ROOT / page).read_text("utf-8").partition(f"<!-- {name} -->\n")
    )
    after = rest[rest.index("<!-- end -->") :]
    (ROOT / page).write_text(f"{before}{mark}\n{table}\n{after}", "utf-8")


def run_parts(*parts: Callable[[], object], shared: tuple = ()) -> None:
    """Run the parts named on the command line, or all.

    Those in `shared` need the validation data, and are skipped without them.
    """
    known = {part.__name__: part for part in parts}
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"No part is named {min(unknown)}. Choose from: {', '.join(known)}.")
    for name in sys.argv[1:] or known:
        if known[name] in shared and not SHARED.is_dir():
            print(f"\nSkipped {name}: set RARE_OMICS_SHARED to the validation data.")
        else:
            known[name]()
