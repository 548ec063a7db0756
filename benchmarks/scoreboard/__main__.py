"""Measure the scoreboard, and write its figures into docs/scoreboard.md.

Run `python -m scoreboard` in benchmarks/. Each row is stored as soon as it is
measured, and a row already measured with this code on this machine is kept.
"""

import argparse
import hashlib
import json
import os
import platform
import re
import subprocess
import sys
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from measure import ROOT

from scoreboard import page
from scoreboard.jobs import JOBS, TWO_CORES
from scoreboard.nulls import delivered, error_rates
from scoreboard.trials import PLANS, TRIALS

RESULTS = Path(__file__).with_name("results.json")


class BusyError(Exception):
    """Elapsed time would mean nothing now."""


def fingerprint() -> str:
    """Names this machine and the measured code."""
    digest = hashlib.sha256(platform.node().encode())
    for folder in ("rare_omics", "benchmarks"):
        for file in sorted((ROOT / folder).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def in_fresh_process(part: str, name: str, scratch: Path, cache: str, *more) -> dict:
    command = [sys.executable, "-m", "scoreboard.timing", part, name, scratch, *more]
    settings = os.environ | {"NUMBA_CACHE_DIR": cache, "MPLBACKEND": "Agg"}
    done = subprocess.run(command, env=settings, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    return json.loads(done.stdout.splitlines()[-1])


def speed(name: str, scratch: Path, patience: float) -> dict:
    JOBS[name].data.store(scratch)
    with TemporaryDirectory() as cache:
        row = in_fresh_process("speed", name, scratch, cache, str(patience))
        if row.pop("first compiled"):
            again = in_fresh_process("first", name, scratch, cache)["first"]
            row |= {"first": again, "compile": row["compile"] + row["first"] - again}
    return row


def two_cores(name: str, scratch: Path, _: float) -> dict:
    if psutil.cpu_count() * (100 - psutil.cpu_percent(1)) < 170:
        raise BusyError("two idle cores")
    TWO_CORES[name].data.store(scratch, sizes=["usual"])
    return in_fresh_process("cores", name, scratch, str(scratch / "compiled"))


PARTS = {
    "speed": (JOBS, speed),
    "errors": (TRIALS, lambda name, *_: error_rates(TRIALS[name])),
    "plans": (PLANS, lambda name, *_: delivered(PLANS[name])),
    "cores": (TWO_CORES, two_cores),
}


def measure_rows(options: argparse.Namespace, scratch: Path) -> list[str]:
    """Measure the rows that are due, and return those that failed."""
    code, failed = fingerprint(), []
    for part, (table, measure) in PARTS.items():
        for name in table:
            key = f"{part}: {name}"
            stored = json.loads(RESULTS.read_text()).get(key)
            current = stored and stored["code"] == code and not options.rows
            if current or (stored and options.missing):
                continue
            if not re.search(options.rows or "", key):
                continue
            try:
                row = measure(name, scratch, options.patience)
            except (FileNotFoundError, BusyError) as error:
                lacking = getattr(error, "filename", error)
                print(f"{key} is skipped, for lack of {lacking}", flush=True)
                continue
            except Exception:
                print(f"{key} failed\n{traceback.format_exc(-2)}", flush=True)
                failed.append(key)
                continue
            row = json.loads(json.dumps(row), parse_float=page.four_digits)
            print(key, row, flush=True)
            rows = json.loads(RESULTS.read_text()) | {key: row | {"code": code}}
            kept = (f"{kind}: {each}" for kind in PARTS for each in PARTS[kind][0])
            lines = (
                f"{json.dumps(k)}: {json.dumps(rows[k])}"
                for k in sorted(rows.keys() & kept)
            )
            RESULTS.with_suffix(".new").write_text("{\n" + ",\n".join(lines) + "\n}\n")
            RESULTS.with_suffix(".new").replace(RESULTS)
    return failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="?", help="redo rows that match, such as 'speed: .*cox_scan'")
    add("--missing", action="store_true", help="only rows that have no figures")
    add(
        "--patience",
        type=float,
        default=600,
        help="skip a 10x input that should take more seconds than this; default: 600",
    )
    with TemporaryDirectory() as folder:
        failures = measure_rows(parser.parse_args(), Path(folder))
    page.write(json.loads(RESULTS.read_text()))
    sys.exit(f"Failed: {', '.join(failures)}" if failures else 0)
