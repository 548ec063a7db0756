"""Which files become pages, and where."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
NOTEBOOKS = ROOT / "nbs"
# Code, which is passed over, or the target of a Markdown link or image.
LINK = re.compile(r"(?ms)^```.*?^```|`[^`]*`|\]\((?![a-z]+:)(?P<target>[^)\s]+)\)")


def sources() -> dict[str, Path]:
    """Every source by the name of its page: `nbs/api/io.ipynb` is `api/io`."""
    notebooks = [
        path
        for path in sorted(NOTEBOOKS.rglob("*.ipynb"))
        if ".ipynb_checkpoints" not in path.parts
    ]
    texts = [
        *sorted(NOTEBOOKS.rglob("*.md")),
        *sorted(ROOT.glob("docs/*.md")),
        ROOT / "CHANGELOG.md",
        ROOT / "CONTRIBUTING.md",
    ]
    return {place(path).with_suffix("").as_posix(): path for path in notebooks + texts}


def place(path: Path) -> Path:
    """Where a file of the repository lies on the site."""
    return path.relative_to(NOTEBOOKS if path.is_relative_to(NOTEBOOKS) else ROOT)


def cells(path: Path) -> list[dict]:
    """The cells of a notebook, each with one string as its source.

    A Markdown file is read as a notebook of one cell.
    """
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        return [{"cell_type": "markdown", "source": text}]
    return [
        cell | {"source": "".join(cell["source"])} for cell in json.loads(text)["cells"]
    ]


def prose(path: Path) -> str:
    """All the Markdown of a source."""
    return "\n\n".join(
        cell["source"] for cell in cells(path) if cell["cell_type"] == "markdown"
    )


def heading(text: str) -> tuple[str, str, str]:
    """Split a first cell into its title, the summary quoted below it, and the rest."""
    title, _, rest = text.strip().partition("\n")
    quote = re.match(r"\s*((?:>.*\n?)*)", rest)
    summary = " ".join(line.lstrip("> ") for line in quote[1].splitlines())
    return title.removeprefix("# "), summary, rest[quote.end() :]
