"""What the site needs from its sources, checked without Quarto."""

import ast
import inspect
import re
from functools import reduce
from itertools import pairwise

import pytest
from website import api, links, navigation, pages, search
from website.sources import LINK, ROOT, cells, prose, sources

import rare_omics as ro

SOURCES, PAGES = sources(), navigation.published()[0]
TEXTS = {path: prose(path) for path in [*SOURCES.values(), ROOT / "README.md"]}


def anchors(text):
    titles = re.findall(r"(?m)^#+ (.+)", text)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles}


def test_relative_links_lead_somewhere():
    broken = []
    for path, text in TEXTS.items():
        for target in filter(None, LINK.findall(text)):
            file, _, anchor = target.partition("#")
            found = (path.parent / file).resolve() if file else path
            if not found.exists() or (anchor and anchor not in anchors(TEXTS[found])):
                broken.append(f"{path.relative_to(ROOT)}: {target}")
    assert not broken


def test_every_page_has_a_title():
    untitled = [path for path in SOURCES.values() if not TEXTS[path].startswith("# ")]
    assert not untitled


def test_every_page_has_one_place_on_a_small_site():
    config = navigation.configuration()
    placed = navigation.listed(navigation.sidebars(config))
    assert sorted(placed) == sorted([*PAGES, *navigation.overviews(config, PAGES)])
    assert len(placed) < 200


@pytest.mark.parametrize("name", navigation.lessons(PAGES).values())
def test_a_lesson_has_its_parts(name):
    text, code = TEXTS[PAGES[name]], "\n".join(pages.shown_code(PAGES[name], False))
    assert "$$" in text and "## Exercises" in text and "## References" in text
    assert 'variant="published"' in code and "def " in code and "assert" in code


def test_stored_outputs_hold_no_progress_bar_warning_or_local_path():
    litter = re.compile(r"\d%\||Warning: |/(?:tmp|home|Users)/")
    found = [
        name
        for name, path in SOURCES.items()
        for cell in cells(path)
        for output in cell.get("outputs", [])
        if litter.search(str(output.get("text") or output["data"].get("text/plain")))
    ]
    assert not found


def test_every_public_name_has_an_example_that_the_notebook_tests_run():
    shown = set()
    for name, path in SOURCES.items():
        for above, cell in pairwise(cells(path) if name.startswith("api/") else []):
            if entry := api.ENTRY.search(above["source"]):
                assert not pages.DIRECTIVE.search(cell["source"]), entry[2]
                used = map(ast.unparse, ast.walk(ast.parse(cell["source"])))
                shown |= {entry[2]} & set(used)
    assert shown == set(api.public()), "Give each an entry in nbs/api/."
    assert all(thing.__doc__ for thing in api.public().values())


def test_the_search_terms_lead_to_tutorials():
    found = {term.lower(): page for term, page, _ in search.terms(PAGES)}
    assert set(found.values()) <= set(PAGES)
    assert found["coxph"] == found["cox regression"] == "survival/cox"
    assert found["tmb"] == "mutations/burden"
    assert found["metafor"] == found["rma"] == "meta/pool"


def test_an_api_entry_links_to_a_tutorial_on_its_own_subject():
    found = navigation.tutorials()
    assert found["ro.survival.cox"] == "survival/cox"
    assert found["ro.read_cohort"] == "io/bring_your_own_data"
    assert found["ro.subtypes.consensus_cluster"] == "subtypes/consensus/consensus"
    assert "ro.InputError" not in found


def test_the_calls_in_the_guides_exist():
    text = TEXTS[SOURCES["docs/from_r"]] + TEXTS[SOURCES["docs/choosing"]]
    for code in re.findall(r"`(ro\.[^`]+)`", text):
        function = reduce(getattr, code.partition("(")[0].split(".")[1:], ro)
        if isinstance(call := ast.parse(code, mode="eval").body, ast.Call):
            keywords = dict.fromkeys(each.arg for each in call.keywords)
            inspect.signature(function).bind(*call.args, **keywords)


def test_the_link_check_finds_each_kind_of_fault(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "index.html").write_text(
        '<h1 id="top"><a href="sub/a.html">a</a><a href="https://example.org">b</a>'
    )
    (tmp_path / "sub" / "a.html").write_text(
        '<a href="../index.html#top"></a><a href="../index.html#end"></a>'
        '<img src="lost.png"><script src="https://example.org/a.js"></script>'
        r'<span class="math inline">$\oops$</span>'
    )
    (tmp_path / "a.css").write_text('@import "https://example.org/font.css";')
    assert links.problems(tmp_path) == [
        "a.css: loads https://example.org/font.css",
        "sub/a.html: a formula is not rendered",
        "sub/a.html: loads https://example.org/a.js",
        "sub/a.html: no anchor ../index.html#end",
        "sub/a.html: no file lost.png",
    ]


def test_the_benchmarks_and_tests_that_pages_cite_exist():
    missing = [
        f"{path.relative_to(ROOT)}: {file}"
        for path, text in TEXTS.items()
        for file in re.findall(r"\b(?:benchmarks|tests)/[\w/]+\.py", text)
        if not (ROOT / file).exists()
    ]
    assert not missing
