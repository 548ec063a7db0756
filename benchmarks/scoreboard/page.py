"""Write the stored figures between the markers of docs/scoreboard.md."""

import re
from collections.abc import Callable

from measure import ROOT

from scoreboard.jobs import JOBS, TWO_CORES
from scoreboard.nulls import ENOUGH, TAIL, best_standard, lacks_power
from scoreboard.trials import PLANS, TRIALS

PAGE = ROOT / "docs" / "scoreboard.md"
ABSENT = "not measured"


def four_digits(text: str) -> float:
    return float(f"{float(text):.4g}")


def number(value: float) -> str:
    """Two significant digits, and no exponent."""
    rounded = float(f"{value:.2g}")
    return f"{rounded:,.0f}" if rounded >= 10 else f"{rounded:g}"


def bold(text: str, lost: bool) -> str:
    return f"**{text}**" if lost else text


def table(header: str, rows: list[list[str]]) -> str:
    width = header.count("|") + 1
    lines = (" | ".join(row + [""] * (width - len(row))) for row in rows)
    body = "".join(f"| {line} |\n" for line in lines)
    return f"| {header} |\n{'|---' * width}|\n{body}"


def label(name: str) -> str:
    """A job's call as code, and any words after it as text."""
    return re.sub(r"^([^,:(]+(\(.*\))?)", r"`\1`", name)


def peers(results: dict) -> str:
    rows = []
    for name, job in JOBS.items():
        row = results.get(f"speed: {name}", {"peers": {}})
        for peer in job.peers:
            rows.append(cells := [label(name), peer.name])
            if theirs := row["peers"].get(peer.name):
                ours = row[peer.size]["s"]
                ratio = bold(number(theirs / ours), theirs < ours)
                cells += [number(ours), number(theirs), ratio]
            else:
                cells.append(ABSENT)
    return table("job | peer | ours | theirs | ratio", rows)


def speed(results: dict) -> str:
    rows = []
    for name, job in JOBS.items():
        if job.largest:
            continue
        rows.append(cells := [label(name), job.data.name])
        if not (row := results.get(f"speed: {name}")):
            cells.append(ABSENT)
            continue
        cells += [number(row["compile"]) if row["compile"] > 0 else ""]
        cells += [number(row["first"])]
        for size in ("small", "usual", "10x"):
            gap = ABSENT * (size in job.data.shapes)
            cells.append(number(row[size]["s"]) if size in row else gap)
        cells.append(
            number(row["10x"]["s"] / row["usual"]["s"]) if "10x" in row else ""
        )
        added = [row[size]["MB"] for size in ("usual", "10x") if size in row]
        cells.append(" / ".join(number(round(each)) for each in added))
    header = "job | input | compile | first | small | usual | 10x | growth | MB"
    return table(header, rows)


def largest(results: dict) -> str:
    rows = []
    for name, job in JOBS.items():
        if job.largest:
            rows.append(cells := [label(name), shape(job.data.shapes["usual"])])
            if row := results.get(f"speed: {name}", {}).get("usual"):
                cells += [number(row["s"]), number(row["process MB"] / 1000)]
            else:
                cells.append(ABSENT)
    return table("job | size | seconds | peak GB", rows)


def shape(sizes: tuple) -> str:
    return " x ".join(f"{each:,}" for each in sizes)


def inputs(_: dict) -> str:
    rows = [
        [data.name, data.units]
        + [shape(data.shapes.get(size, ())) for size in ("small", "usual", "10x")]
        for data in dict.fromkeys(job.data for job in JOBS.values() if not job.largest)
    ]
    return table("input | units | small | usual | 10x", rows)


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def level_and_power(found: dict) -> list[str]:
    if not (ours := found.get("default")):
        return ["refused" if found else ABSENT]
    runs = f"{ours['cohorts']} x {ours['tests'] / ours['cohorts']:,.0f}"
    level = "{} ({} to {})".format(*(percent(ours[k]) for k in ("rate", "low", "high")))
    cells = [bold(runs, ours["worth"] < ENOUGH), bold(level, ours["low"] > 0.05)]
    tail = f"{100 * ours['tail']:.2f}" if "tail" in ours else ""
    cells.append(bold(tail, ours.get("tail low", 0) > TAIL))
    cells.append(bold(percent(ours["power"]), lacks_power(found)))
    rivals = {name: each for name, each in found.items() if name != "default"}
    if not rivals:
        return cells
    best = best_standard(found)
    name = best or min(rivals, key=lambda name: rivals[name]["rate"])
    power = percent(rivals[best]["power"]) if best else "none holds"
    return [*cells, power, f"{name} ({percent(rivals[name]['rate'])})"]


def by_size(results: dict, cells: Callable[[dict], list[str]]) -> list[list[str]]:
    """A line for each size of each trial that has cells, with its name on the first."""
    rows = []
    for name, trial in TRIALS.items():
        stored = results.get(f"errors: {name}", {})
        lines = [["", str(n), *cells(stored.get(str(n), {}))] for n in trial.sizes]
        if lines := [line for line in lines if line[2:]]:
            lines[0][0] = label(name)
        rows += lines
    return rows


def errors(results: dict) -> str:
    header = (
        "test | n | cohorts x tests | level | at 0.005 | power | best standard's power"
    )
    return table(
        f"{header} | that method (its level)", by_size(results, level_and_power)
    )


def estimates(results: dict) -> str:
    def cells(found: dict) -> list[str]:
        ours = found.get("default", {})
        shares = [ours[key] for key in ("covered", "effects covered") if key in ours]
        covered = [bold(percent(each), each < 0.925) for each in shares]
        shown = [
            f"{ours[key]:z.2f}" if key in ours else "" for key in ("centre", "mean")
        ]
        return covered and shown + covered

    header = "test | n | median | mean | covers no effect | covers a planted one"
    return table(header, by_size(results, cells))


def plans(results: dict) -> str:
    rows = []
    for name in PLANS:
        rows.append(cells := [label(name)])
        if row := results.get(f"plans: {name}"):
            missed = abs(row["planned"] - row["delivered"]) > 0.05
            cells += [percent(row["planned"]), bold(percent(row["delivered"]), missed)]
        else:
            cells.append(ABSENT)
    return table("analysis | planned power | delivered", rows)


def cores(results: dict) -> str:
    rows = []
    for name in TWO_CORES:
        rows.append(cells := [label(name)])
        if row := results.get(f"cores: {name}"):
            gains = [row["sequential"] / row[each] for each in ("threading", "loky")]
            cells.append(number(row["sequential"]))
            cells += [bold(f"{gain:.2f}", gain < 1) for gain in gains]
        else:
            cells.append(ABSENT)
    return table("job | seconds on one core | gain, two threads | two processes", rows)


def write(results: dict) -> None:
    parts = peers, speed, largest, inputs, errors, estimates, plans, cores
    tables = {part.__name__: part for part in parts}
    text = re.sub(
        r"(<!-- (?!end)(\w+) -->\n).*?(?=<!-- end -->)",
        lambda found: f"{found[1]}\n{tables[found[2]](results)}\n",
        PAGE.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    PAGE.write_text(text, encoding="utf-8")
