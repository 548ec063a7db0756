"""Make the site's search find a tutorial before the pages that only mention it."""

import html
import json
import re
from collections.abc import Iterator
from pathlib import Path

from website import navigation
from website.pages import entries, exported_code
from website.sources import cells, heading, place, prose

ROW = re.compile(r"(?m)^\| (.+?) \| (.+?) \|")
R_NAME = re.compile(r"(?:`|::)([\w.]+)(?=::|\()")  # a package or a function


def terms(pages: dict[str, Path]) -> Iterator[tuple[str, str, str]]:
    """Each term of the glossary and each name from R, with its page and a sentence."""
    glossary = pages["docs/glossary"]
    for first, meaning in ROW.findall(prose(glossary)):
        if link := re.fullmatch(r"\[(.+)\]\((.+)\.ipynb\)", first):
            page = place((glossary.parent / link[2]).resolve()).as_posix()
            for term in link[1].split(", "):
                yield term, page, re.sub("[`*]", "", meaning)
    seen = set()
    homes = entries(pages) | navigation.tutorials()
    for theirs, ours in ROW.findall(prose(pages["docs/from_r"])):
        for term in R_NAME.findall(theirs):
            if term not in seen:
                seen.add(term)
                name = re.search(r"ro\.[\w.]+", ours)[0]
                yield term, homes[name], f"In place of R's {term}, see {name}."


def improve(index: Path, pages: dict[str, Path]) -> None:
    """Take the folded source out of Quarto's index, and put the terms in."""
    records = json.loads(index.read_bytes())
    source = {f"{name}.html": exported_code(path) for name, path in pages.items()}
    for entry in records:
        page, _, anchor = entry["href"].partition("#")
        if anchor.startswith("ro."):  # by its bare name, it would outrank its tutorial
            entry["section"] = anchor
        for code in source.get(page, []):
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
