"""Write the stored figures between the markers of docs/scoreboard.md."""

import re

from measure import ROOT

from scoreboard.jobs import JOBS, TWO_CORES
from scoreboard.nulls import NULLS, SIZES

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
    ranked = []
    for name, job in JOBS.items():
        row = results.get(f"speed: {name}", {"peers": {}})
        for peer, aim in dict(job.peers).items():
            cells, theirs = [label(name), peer.name], row["peers"].get(peer.name)
            if not theirs:
                ranked.append((float("inf"), [*cells, ABSENT]))
                continue
            ours = row[peer.size]["s"]
            ratio = theirs / ours
            cells += [peer.size, number(ours), number(theirs)]
            cells += [bold(number(ratio), ratio < aim), number(aim)]
            ranked.append((ratio / aim, cells))
    header = "job | peer | size | ours | theirs | ratio | aim"
    return table(header, [cells for _, cells in sorted(ranked)])


def speed(results: dict) -> str:
    rows = []
    for name, job in JOBS.items():
        if job.limit:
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
        if job.limit:
            rows.append(cells := [label(name), shape(job.data.shapes["usual"])])
            if row := results.get(f"speed: {name}", {}).get("usual"):
                peak = row["process MB"] / 1000
                cells += [number(row["s"]), bold(number(peak), peak > job.limit)]
                cells.append(number(job.limit))
            else:
                cells.append(ABSENT)
    return table("job | size | seconds | peak GB | aim", rows)


def shape(sizes: tuple) -> str:
    return " x ".join(f"{each:,}" for each in sizes)


def inputs(_: dict) -> str:
    rows = [
        [data.name, data.units]
        + [shape(data.shapes.get(size, ())) for size in ("small", "usual", "10x")]
        for data in dict.fromkeys(job.data for job in JOBS.values() if not job.limit)
    ]
    return table("input | units | small | usual | 10x", rows)


def errors(results: dict) -> str:
    def cell(found: dict, planned: int) -> str:
        if "rate" not in found:
            return "refused" if found else ABSENT
        rate, low, high = (f"{100 * found[k]:.1f}" for k in ("rate", "low", "high"))
        fewer = f", of {found['cohorts']}" * (found["cohorts"] < planned)
        return bold(f"{rate} ({low} to {high})", found["low"] > 0.05) + fewer

    rows = []
    for name, null in NULLS.items():
        row = results.get(f"errors: {name}", {})
        found = [row.get(str(n), {}) for n in SIZES]
        each = found[-1].get("tests", 0) / max(1, found[-1].get("cohorts", 1))
        cells = [label(name), f"{null.cohorts} x {each:,.0f}" if row else ""]
        rows.append(cells + [cell(one, null.cohorts) for one in found])
    return table(
        "test | cohorts x tests | " + " | ".join(f"n = {n}" for n in SIZES), rows
    )


def cores(results: dict) -> str:
    rows = []
    for name in TWO_CORES:
        rows.append(cells := [label(name)])
        if row := results.get(f"cores: {name}"):
            gains = [row["sequential"] / row[each] for each in ("threading", "loky")]
            cells.append(number(row["sequential"]))
            cells += [bold(f"{gain:.2f}", max(gains) < 1.6) for gain in gains]
        else:
            cells.append(ABSENT)
    return table("job | seconds on one core | gain, two threads | two processes", rows)


def write(results: dict) -> None:
    tables = {f.__name__: f for f in (peers, speed, largest, inputs, errors, cores)}
    text = re.sub(
        r"(<!-- (?!end)(\w+) -->\n).*?(?=<!-- end -->)",
        lambda found: f"{found[1]}\n{tables[found[2]](results)}\n",
        PAGE.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    PAGE.write_text(text, encoding="utf-8")
