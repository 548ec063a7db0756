"""Build the site in `_docs` and check it. Name pages (`api/io`) to redo only those."""

import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from website import links, navigation, search
from website.pages import Page, entries
from website.sources import ROOT

STAGE, SITE = ROOT / "_proc", ROOT / "_docs"


def stage() -> None:
    """Write the Quarto project. No notebook is run: the stored outputs are shown."""
    config, (found, internal) = navigation.configuration(), navigation.published()
    texts = navigation.overviews(config, found)
    files = {"_quarto.yml": yaml.safe_dump(config, sort_keys=False).encode()}
    for name in "theme.scss", "fit.html":
        files[name] = Path(__file__).with_name(name).read_bytes()
    documented, taught = entries(found), navigation.tutorials()
    for name in found:
        page = Page(name, found, documented, taught, name in internal)
        texts[name] = page.markdown()
        files |= page.files
    files |= {f"{name}.qmd": text.encode() for name, text in texts.items()}
    for name, content in files.items():
        (STAGE / name).parent.mkdir(parents=True, exist_ok=True)
        (STAGE / name).write_bytes(content)


def mend_accents(page: Path) -> None:
    """Pandoc writes a hat or tilde as a combining mark, which Chromium sets askew."""
    text = page.read_text(encoding="utf-8")
    for combining, spacing in {"\u0302": "\u02c6", "\u0303": "\u02dc"}.items():
        text = text.replace(f">{combining}</mo>", f">{spacing}</mo>")
    page.write_text(text, encoding="utf-8")


def main(pages: list[str]) -> None:
    if not pages:
        shutil.rmtree(STAGE, ignore_errors=True)
    stage()
    # Without an option after them, Quarto hands all files but the first to Pandoc.
    command = ["quarto", "render", *(f"{page}.qmd" for page in pages), "--no-execute"]
    subprocess.run(command, cwd=STAGE, check=True)
    shutil.rmtree(SITE, ignore_errors=True)
    shutil.copytree(STAGE / "_site", SITE)
    for page in SITE.rglob("*.html"):
        mend_accents(page)
    search.improve(SITE / "search.json", navigation.published()[0])
    if found := links.problems(SITE):
        sys.exit("\n".join([*found, f"The site has {len(found)} faults."]))
    print("Built. To read and search it: python -m http.server -b 127.0.0.1 -d _docs")


if __name__ == "__main__":
    main(sys.argv[1:])
