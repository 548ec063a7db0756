"""Make the site's search find a tutorial before the pages that only mention it."""

import html
import json
import re
from collections.abc import Iterator
from pathlib import Path

from website import api
from website.pages import entries, exported_code
from website.sources import cells, heading, place, prose

ROW = re.compile(r"(?m)^\| (.+?) \| (.+?) \|")


def terms(pages: dict[str, Path]) -> Iterator[tuple[str, str, str]]:
    """Each term of the glossary and each R function, with its page and a sentence."""
    glossary = pages["docs/glossary"]
    for first, meaning in ROW.findall(prose(glossary)):
        if link := re.fullmatch(r"\[(.+)\]\((.+)\.ipynb\)", first):
            page = place((glossary.parent / link[2]).resolve()).as_posix()
            for term in link[1].split(", "):
                yield term, page, re.sub("[`*]", "", meaning)
    seen, documented = set(), entries(pages)
    for theirs, ours in ROW.findall(prose(pages["docs/from_r"])):
        for function in sorted(
            set(re.findall(r"`(?:\w+::)?([\w.]+)\(", theirs)) - seen
        ):
            seen.add(function)
            name = re.search(r"ro\.[\w.]+", ours)[0]
            page = (
                api.notebook(name) if api.notebook(name) in pages else documented[name]
            )
            yield function, page, f"In place of R's {function}, use {name}."


def improve(index: Path, pages: dict[str, Path]) -> None:
    """Take the folded source out of Quarto's index, and put the terms in."""
    records = json.loads(index.read_bytes())
    source = {f"{name}.html": exported_code(path) for name, path in pages.items()}
    for entry in records:
        for code in source.get(entry["href"].partition("#")[0], []):
            entry["text"] = entry["text"].replace(html.escape(code, quote=False), "")
    for term, page, text in terms(pages):
        # A title that equals the query outranks every other match.
        records.append(
            {
                "objectID": f"{page}.html#{term}",
                "href": f"{page}.html",
                "title": term,
                "section": heading(cells(pages[page])[0]["source"])[0],
                "text": text,
            }
        )
    index.write_text(json.dumps(records), encoding="utf-8")
