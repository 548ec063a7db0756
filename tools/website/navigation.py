"""Complete the sidebars of `_quarto.yml`, so that no page is an orphan."""

import posixpath
import re
from collections import defaultdict
from pathlib import Path

import yaml

from website.pages import front_matter
from website.sources import ROOT, cells, heading

# The sidebar that takes a page of each folder, when `_quarto.yml` does not place it.
HOMES = {"workshop": "workshop", "api": "api", "docs": "reference"}
AREAS = {
    "core": "Foundations",
    "data": "The cohort",
    "io": "Reading files",
    "fetch": "Downloads",
    "survival": "Survival",
    "differential": "Differential expression",
    "batch": "Batch effects",
    "mfa": "Multiple factor analysis",
    "meta": "Meta-analysis",
    "reference": "Reference normals",
    "risk": "Prognostic models",
    "pages": "Web pages",
    "patient": "One patient",
    "reporting": "The report",
    "explore": "The explorer",
}
TUTORIALS = """\
In learning order. Read the first section, then any other. Each tutorial runs offline,
on bundled or simulated data, and is also the source of the code that it explains.
"""
INTERNALS = """\
The notebooks are the source of the package. These ones hold the solvers, readers and
checks behind the tutorials, with their mathematics. You do not need them to use it.
"""


def configuration() -> dict:
    return yaml.safe_load((ROOT / "_quarto.yml").read_text(encoding="utf-8"))


def listed(node: object) -> list[str]:
    """The pages that a part of the configuration names."""
    if isinstance(node, dict | list):
        children = node.values() if isinstance(node, dict) else node
        return [page for child in children for page in listed(child)]
    is_page = isinstance(node, str) and node.endswith(".qmd")
    return [node.removesuffix(".qmd")] if is_page else []


def _table(pages: list[str], sources: dict[str, Path], folder: str) -> str:
    """List `pages` with their summaries, on a page that lies in `folder`."""
    rows = ["::: listing", "| page | about |", "|---|---|"]
    for page in pages:
        title, summary, _ = heading(cells(sources[page])[0]["source"])
        summary = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", summary)  # links, as text
        href = posixpath.relpath(f"{page}.html", folder)
        rows.append(f"| [{title}]({href}) | {summary} |")
    return "\n".join([*rows, ":::\n"])


def _tutorials(sidebar: list, sources: dict[str, Path]) -> str:
    sections = [
        f"## {each['section']}\n\n{_table(listed(each), sources, '.')}"
        for each in sidebar
        if isinstance(each, dict)
    ]
    return front_matter(title="Tutorials") + "\n".join([TUTORIALS, *sections])


def complete(config: dict, sources: dict[str, Path]) -> tuple[set[str], dict[str, str]]:
    """Place the unlisted pages in `config`.

    Returns those that went under "How it works", and the pages that list others.
    """
    sidebars = {each["id"]: each["contents"] for each in config["website"]["sidebar"]}
    areas = defaultdict(list)
    for page in sorted(sources.keys() - set(listed(config))):
        folder = page.partition("/")[0] if "/" in page else "core"
        if folder in HOMES:
            sidebars[HOMES[folder]].append(f"{page}.qmd")
        else:
            areas[folder].append(page)
    overview = front_matter(title="How it works") + INTERNALS + "\n"
    lists = {}
    for folder in dict.fromkeys(each for each in [*AREAS, *areas] if each in areas):
        title = AREAS.get(folder, folder.capitalize())
        table = _table(areas[folder], sources, "internals")
        lists[f"internals/{folder}"] = front_matter(title=title) + table
        overview += f"- [{title}]({folder}.html)\n"
    sidebars["internals"].extend(f"{page}.qmd" for page in lists)
    internal = {page for pages in areas.values() for page in pages}
    tutorials = _tutorials(sidebars["tutorials"], sources)
    return internal, lists | {"internals/index": overview, "tutorials": tutorials}
