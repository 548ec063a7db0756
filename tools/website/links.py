"""Check a built site: every link, anchor and image is there, and nothing is remote."""

import re
from html.parser import HTMLParser
from pathlib import Path
from posixpath import dirname, join, normpath
from urllib.parse import unquote, urlsplit

REMOTE_STYLE = re.compile(r"""(?:url\(|@import)\s*["']?((?:https?:)?//[^"')]+)""")


class _Document(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.anchors, self.references, self.raw_formulas = {""}, set(), 0
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.anchors.add(attrs.get("id"))
        # Pandoc leaves a formula that it cannot convert as TeX, in such a span.
        classes = (attrs.get("class") or "").split()
        self.raw_formulas += tag == "span" and "math" in classes
        if url := attrs.get("href") or attrs.get("src"):
            self.references.add((tag, url))


def problems(site: Path) -> list[str]:
    """One line for each fault."""
    files = {path.relative_to(site).as_posix(): path for path in site.rglob("*")}
    pages = {
        name: _Document(path.read_text(encoding="utf-8"))
        for name, path in files.items()
        if name.endswith(".html")
    }
    found = [
        f"{name}: loads {url}"
        for name, path in files.items()
        if name.endswith(".css")
        for url in REMOTE_STYLE.findall(path.read_text(encoding="utf-8"))
    ]
    for name, page in pages.items():
        if page.raw_formulas:
            found.append(f"{name}: a formula is not rendered")
        for tag, url in page.references:
            parts = urlsplit(url)
            if parts.scheme or parts.netloc:
                if tag != "a" and parts.scheme != "data":
                    found.append(f"{name}: loads {url}")
                continue
            target = normpath(join(dirname(name), unquote(parts.path)))
            target = target if parts.path else name
            if target not in files:
                found.append(f"{name}: no file {url}")
            elif (
                target in pages and unquote(parts.fragment) not in pages[target].anchors
            ):
                found.append(f"{name}: no anchor {url}")
    return sorted(found)
