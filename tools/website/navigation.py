"""Which pages the site publishes, and the pages that list them."""

import json
import re
from pathlib import Path
from posixpath import commonpath

import yaml

from website import api
from website.pages import front_matter, shown_code
from website.sources import ROOT, cells, heading, prose, sources

# Every page of these folders is published, in this sidebar unless another names it.
HOMES = {"workshop": "workshop", "api": "api", "docs": "reference"}
LESSONS = """\
Each lesson teaches one method from the beginning: the question, the mathematics, the
published algorithm in plain NumPy, a result on real patients, its failures, and two
exercises. They can be read in any order.
"""
TUTORIALS = """\
Read the first section, then any other. Each tutorial runs offline, on bundled or
simulated data. Its folded blocks are the package's source, which you need not copy.
"""
INTERNALS = """\
These pages explain the statistics behind the tutorials, beside the package's source.
You do not need them to use it.
"""


def listed(node: object) -> list[str]:
    """The pages that a part of the configuration names."""
    if isinstance(node, dict | list):
        children = node.values() if isinstance(node, dict) else node
        return [page for child in children for page in listed(child)]
    is_page = isinstance(node, str) and node.endswith(".qmd")
    return [node.removesuffix(".qmd")] if is_page else []


def sidebars(config: dict) -> dict[str, list]:
    return {each["id"]: each["contents"] for each in config["website"]["sidebar"]}


def configuration() -> dict:
    """`_quarto.yml`, with the pages of the folders in `HOMES` added."""
    config = yaml.safe_load((ROOT / "_quarto.yml").read_text(encoding="utf-8"))
    for page in sorted(sources().keys() - set(listed(config))):
        if home := HOMES.get(page.rpartition("/")[0]):
            sidebars(config)[home].append(f"{page}.qmd")
    return config


def published() -> tuple[dict[str, Path], list[str]]:
    """The source of each page, and the pages under "How it works"."""
    bars, found = sidebars(configuration()), sources()
    pages = {name: found[name] for name in listed(bars) if name in found}
    return pages, listed(bars["internals"])


def tutorials() -> dict[str, str]:
    """The tutorial of each public name: its own, or the nearest one that uses it."""
    pages = published()[0]
    texts = {
        page: "\n".join([prose(pages[page]), *shown_code(pages[page], False)])
        for page in listed(sidebars(configuration())["tutorials"])
        if page in pages
    }
    found = {}
    for name in api.public():
        own, use = api.notebook(name), rf"[.`]{name.rpartition('.')[2]}\b"
        nearness = {
            page: len(folder)
            for page, text in texts.items()
            if (folder := commonpath([own, page])) and re.search(use, text)
        }
        if own in texts or nearness:
            found[name] = own if own in texts else max(nearness, key=nearness.get)
    return found


def lessons(pages: dict[str, Path]) -> dict[str, str]:
    """The page of each lesson, by the name in its notebook's metadata."""
    marks = {
        page: json.loads(path.read_bytes())["metadata"].get("lesson")
        for page, path in pages.items()
        if path.suffix == ".ipynb"
    }
    return {lesson: page for page, lesson in marks.items() if lesson}


def _table(names: list[str], pages: dict[str, Path]) -> str:
    rows = ["::: listing", "| page | about |", "|---|---|"]
    for name in names:
        title, summary, _ = heading(cells(pages[name])[0]["source"])
        summary = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", summary)  # links, as text
        rows.append(f"| [{title}]({name}.html) | {summary} |")
    return "\n".join([*rows, ":::\n"])


def _sections(sidebar: list, pages: dict[str, Path]) -> str:
    return "\n".join(
        f"## {each['section']}\n\n{_table(listed(each), pages)}"
        for each in sidebar
        if isinstance(each, dict)
    )


def overviews(config: dict, pages: dict[str, Path]) -> dict[str, str]:
    """The text of the pages that list the others."""
    bars = sidebars(config)
    parts = {
        "lessons": ("Lessons", LESSONS, _table([*lessons(pages).values()], pages)),
        "tutorials": ("Tutorials", TUTORIALS, _sections(bars["tutorials"], pages)),
        "internals": ("How it works", INTERNALS, _sections(bars["internals"], pages)),
    }
    return {
        name: f"{front_matter(title=title, search=False)}{text}\n{tables}"
        for name, (title, text, tables) in parts.items()
    }
