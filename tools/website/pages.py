"""Turn a notebook, with its stored outputs, into Markdown for Quarto."""

import ast
import base64
import posixpath
import re
from pathlib import Path

import yaml

from website import api
from website.sources import LINK, ROOT, cells, heading, place, prose

DIRECTIVE = re.compile(r"(?m)^#\| ?(\w+).*\n?")
EXPORTS = {"export", "exports", "exporti"}
# Blocks, headings and links, which are passed over, or a span of code.
SPAN = re.compile(r"(?ms)^```.*?^```|^#[^\n]*|\[[^\]]*\]\(|`(?P<code>[^`]+)`")


# These name every method, and would crowd its tutorial out of the search results.
UNSEARCHED = {"CHANGELOG", "CONTRIBUTING", "docs/scoreboard"}


def entries(sources: dict[str, Path]) -> dict[str, str]:
    """The page of the API reference that holds each public name."""
    return {
        name: page
        for page, path in sources.items()
        if page.startswith("api/")
        for _, name in api.ENTRY.findall(prose(path))
    }


def front_matter(**fields: object) -> str:
    given = {
        name.replace("_", "-"): value for name, value in fields.items() if value != ""
    }
    return f"---\n{yaml.safe_dump(given, allow_unicode=True)}---\n\n"


def _fenced(text: str, kind: str) -> str:
    return f"``````{kind}\n{text.rstrip()}\n``````"


def _folded(label: str, text: str, shown: bool = False) -> str:
    start = f'<details class="source"{" open" * shown}><summary>{label}</summary>'
    ends = (_fenced(tag, "{=html}") for tag in (start, "</details>"))
    return f"\n\n{text}\n\n".join(ends)


def _defined(code: str) -> list[str]:
    kinds = ast.FunctionDef | ast.ClassDef
    return [node.name for node in ast.parse(code).body if isinstance(node, kinds)]


def _code_cells(path: Path) -> list[tuple[set[str], str]]:
    """The directives of each cell of code, and the rest of it."""
    texts = [cell["source"] for cell in cells(path) if cell["cell_type"] == "code"]
    return [
        (set(DIRECTIVE.findall(text)), code)
        for text in texts
        if (code := DIRECTIVE.sub("", text).strip())
    ]


def exported_code(path: Path) -> list[str]:
    return [code for directives, code in _code_cells(path) if directives & EXPORTS]


def all_code(path: Path, internal: bool) -> list[tuple[bool, str]]:
    """Each cell, and whether it is shown unfolded. "How it works" shows its source."""
    unseen = {"hide", "echo"} | (set() if internal else EXPORTS)
    return [(not directives & unseen, code) for directives, code in _code_cells(path)]


def shown_code(path: Path, internal: bool) -> list[str]:
    return [code for shown, code in all_code(path, internal) if shown]


class Page:
    """One page. `files` gains the figures and downloads that its text refers to."""

    def __init__(self, name, sources, entries, tutorials, internal):
        self.name, self.sources, self.entries = name, sources, entries
        self.path, self.tutorials, self.internal = sources[name], tutorials, internal
        self.cells = cells(self.path)
        self.title, self.summary, rest = heading(self.cells[0]["source"])
        self.cells[0]["source"] = rest
        self.files: dict[str, bytes] = {}
        self.section = self.title

    def markdown(self) -> str:
        if not self.internal:
            self._drop_empty_headings()
        parts = [
            self._prose(cell["source"])
            if cell["cell_type"] == "markdown"
            else self._code(cell)
            for cell in self.cells
        ]
        top = front_matter(
            title=self.title,
            subtitle=self._prose(self.summary),
            search=not (self.internal or self.name in UNSEARCHED),
            body_classes=self.name.replace("/", "-"),
        )
        return top + "\n\n".join(filter(None, parts)) + "\n"

    def _drop_empty_headings(self) -> None:
        """A heading with only folded source below it has nothing for the reader."""
        lone = None
        for cell in self.cells:
            text = cell["source"].strip()
            if cell["cell_type"] == "code":
                if not set(DIRECTIVE.findall(text)) & (EXPORTS | {"hide"}):
                    lone = None
                continue
            if lone and text.startswith("## "):
                lone["source"] = ""
            lone = cell if re.fullmatch("## .+", text) else None

    def _href(self, target: str) -> str:
        return posixpath.relpath(target, posixpath.dirname(self.name) or ".")

    def _prose(self, text: str) -> str:
        text = LINK.sub(self._link, text)
        self.section = [self.section, *re.findall(r"(?m)^#+ (.+)", text)][-1]
        return self._linked(api.ENTRY.sub(self._entry, text))

    def _entry(self, match: re.Match) -> str:
        level, name = match.groups()
        text = f"{level} {name.rpartition('.')[2]} {{#{name}}}\n\n{api.describe(name)}"
        if page := self.tutorials.get(name):
            href = self._href(f"{page}.html")
            text += f"\n\n::: usage\n**Example** [Tutorial]({href})\n:::"
        return text + "\n"

    def _link(self, match: re.Match) -> str:
        """Point a link at its page on the site, or else at a download of the file."""
        file, mark, anchor = (match["target"] or "").partition("#")
        if not file:
            return match[0]
        path = (self.path.parent / file).resolve()
        target = "index.html" if path == ROOT / "README.md" else place(path).as_posix()
        if path in self.sources.values():
            target = place(path).with_suffix(".html").as_posix()
        elif target != "index.html" and path.is_file():
            self.files[target] = path.read_bytes()
        return f"]({self._href(target)}{mark}{anchor})"

    def _linked(self, text: str) -> str:
        """Link each mention of a public name, or of the source of a page."""

        def link(match: re.Match) -> str:
            name = (match["code"] or "").partition("(")[0]
            if name in self.entries:
                target = f"{self.entries[name]}.html#{name}"
            elif (
                name.endswith((".md", ".ipynb"))
                and ROOT / name in self.sources.values()
            ):
                target = place(ROOT / name).with_suffix(".html").as_posix()
            else:
                return match[0]
            return f"[{match[0]}]({self._href(target)})"

        return SPAN.sub(link, text)

    def _code(self, cell: dict) -> str:
        directives = set(DIRECTIVE.findall(cell["source"]))
        code = DIRECTIVE.sub("", cell["source"]).strip()
        if not code or "hide" in directives:
            return ""
        block = _fenced(code, "python")
        if directives & EXPORTS:
            names = ", ".join(_defined(code)) or "imports and constants"
            return _folded(f"Source: {names}", block, self.internal)
        outputs = [
            f"::: output\n{self._output(each)}\n:::" for each in cell.get("outputs", [])
        ]
        text = "\n\n".join(outputs if "echo" in directives else [block, *outputs])
        answer = re.match("# (Solution|Check your answer)", code)
        return _folded(answer[1], text) if answer else text

    def _output(self, output: dict) -> str:
        data = output.get("data") or {"text/plain": output["text"]}
        data = {kind: "".join(value) for kind, value in data.items()}
        if "image/png" in data:
            file = f"figures/{self.name}-{len(self.files) + 1}.png"
            self.files[file] = base64.b64decode(data["image/png"])
            about = re.sub(r'["`$\\]', "", self.section)
            pixels, href = int.from_bytes(self.files[file][16:20]), self._href(file)
            image = (
                f'![]({href}){{fig-alt="Figure: {about}" style="--pixels:{pixels}"}}'
            )
            return f"[{image}]({href})"
        if "text/html" in data:
            return _fenced(data["text/html"], "{=html}")
        # Wrapping would jumble a printed table.
        is_table = re.search(r"\S  +\S", data["text/plain"])
        return _fenced(data["text/plain"], "{.aligned}" if is_table else "")
