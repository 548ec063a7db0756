import base64
import io
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import rare_omics as ro
from rare_omics.cli import main
from rare_omics.reporting import outcomes
from rare_omics.reporting.analysis import named_groups
from rare_omics.simulate import Layer

HOSTILE = "<script>alert(1)</script> $\\frac$ {{7*7}}"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """An export in which every name that a user can choose is hostile."""
    cohort = ro.simulate.cohort(n=60, k=2, effect=1.3).cohort
    layers = {
        name + HOSTILE: table.add_prefix("=$\\x$<b>").rename(
            index=(HOSTILE + "{}").replace("{{7*7}}", "").format
        )
        for name, table in cohort.layers.items()
    }
    clinical = cohort.clinical.set_axis(next(iter(layers.values())).index)
    clinical = clinical.assign(**{HOSTILE: clinical.sex + HOSTILE}).rename(
        columns={"months": "$\\x$<b>"}
    )
    cohort = ro.Cohort(layers, clinical=clinical, time="$\\x$<b>", event="dead")
    fit = ro.subtypes.discover(cohort, max_k=3, random_state=5)
    table = pd.DataFrame({"gene": ["MARCH1", "0012", "=1+1"]})
    made = ro.report(
        cohort, fit, HOSTILE, covariates=clinical["age"], published=HOSTILE
    )
    made.add(ro.power.curves(1), HOSTILE).add(table)
    return made.export(tmp_path_factory.mktemp("export"), csv=True)


@pytest.fixture(scope="module")
def page(exported):
    return exported / "report.html"


def reproduce(folder, monkeypatch):
    """Run an export's notebook, and return its variables."""
    import nbformat

    notebook = json.loads((folder / "reproduce.ipynb").read_text())
    nbformat.validate(notebook)
    monkeypatch.chdir(folder)
    variables = {}
    for cell in notebook["cells"][1:]:
        exec(cell["source"], variables)
    return variables


def test_the_notebook_reproduces_the_report(exported, monkeypatch):
    variables = reproduce(exported, monkeypatch)
    assert variables["same"] and variables["fit"].call.arguments["max_k"] == 3


def test_every_table_and_figure_is_exported(exported):
    from openpyxl import load_workbook

    html = (exported / "report.html").read_text(encoding="utf-8")
    book = load_workbook(exported / "tables.xlsx")
    numbered = sum(name[0].isdigit() for name in book.sheetnames)
    assert numbered == len(re.findall(r">Table \d+\.", html))
    assert len(list(exported.glob("tables/*.csv"))) == len(book.sheetnames)
    for kind in ("svg", "pdf"):
        assert len(list(exported.glob(f"figures/*.{kind}"))) == html.count("<img")
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert not any(cell.data_type == "f" for cell in cells)
    assert {"MARCH1", "0012", "=1+1"} <= {cell.value for cell in cells}


def test_names_stay_text(page):
    html = page.read_text(encoding="utf-8")
    assert "<script" not in html and "<b>" not in html and "{{7*7}}" in html
    images = [base64.b64decode(each) for each in re.findall('base64,([^"]+)', html)]
    assert len(images) > 7 and not any(b"<script" in each for each in images)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_works_in_a_browser_without_the_network(page):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab, requests = browser.new_page(viewport={"width": 400, "height": 800}), []
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(page.as_uri())
        assert tab.inner_text("h1") == HOSTILE
        assert tab.inner_text(".verdict h2").startswith("The data support 2 subtypes")
        assert tab.evaluate("[...document.images].every(each => each.naturalWidth > 0)")
        assert tab.evaluate("document.documentElement.scrollWidth") <= 400
        tab.get_by_text("All 60 patients").click()
        assert tab.locator("details tbody tr:visible").count() == 60
        tab.emulate_media(media="print")
        assert tab.locator("nav").is_hidden()
    assert [url for url in requests if not url.startswith("data:")] == [page.as_uri()]


@pytest.mark.parametrize(
    ("k", "events", "phrases"),
    [
        (None, None, ["No evidence of subtypes", "The axes", "No survival data"]),
        (1, 1, ["One group, as requested", "There is only one group"]),
        (2, 0, ["not tested", "There are no events"]),
    ],
)
def test_sections_that_do_not_apply_say_why(k, events, phrases):
    layers = ro.simulate.cohort(
        n=30, k=1, layers={"x": Layer(features=20)}
    ).cohort.layers
    survival = {}
    if events is not None:
        clinical = pd.DataFrame({"t": range(30), "e": events}, index=layers["x"].index)
        survival = {"clinical": clinical, "time": "t", "event": "e"}
    cohort = ro.Cohort(layers, **survival)
    fit = ro.subtypes.icluster(cohort, k)
    html = ro.report(cohort, fit, risk=not events).html
    assert all(phrase in html for phrase in phrases)
    with pytest.raises(ro.InputError, match="other patients"):
        ro.report(cohort.subset(cohort.patients[1:]), fit)


def test_a_report_from_labels_with_an_external_cohort(tmp_path, monkeypatch):
    layers = {"rna": Layer(features=120, drivers=60)}
    everyone, truth, _ = ro.simulate.cohort(90, 2, layers=layers, effect=1.5, batches=2)
    cohort, external = (everyone.subset(everyone.patients[half::2]) for half in (0, 1))
    labels = truth.map({1: "cold", 2: "hot"})[cohort.patients[3:]]
    sets = {f"set {n}": list(cohort.layers["rna"])[n::4] for n in range(3)}
    made = ro.report(cohort, labels, sets=sets, external=external, risk=False)
    assert (
        "The subtypes reproduce" in made.html and "Tested in the external" in made.html
    )
    assert list(made.tables["flow_of_patients"]["dropped"]) == [0, 3, 0, 0]
    assert (
        next(t for n, t in made.tables.items() if "batch_effects" in n)["p"].item()
        < 0.05
    )
    assert reproduce(made.export(tmp_path), monkeypatch)["same"]
    with pytest.raises(ro.InputError, match="not an empty folder"):
        made.export(tmp_path)


@pytest.mark.parametrize(("k", "ending"), [(2, "confirms them"), (1, "confirm them")])
def test_the_headline_says_whether_a_second_cohort_agrees(k, ending):
    plan = {"layers": {"rna": Layer("continuous", 100, 50)}, "effect": 1.5}
    everyone, truth, _ = ro.simulate.cohort(120, 2, **plan)
    first, rest = everyone.patients[:50], truth[50:]
    external = everyone.subset(rest.index[rest <= k])
    made = ro.report(everyone.subset(first), external=external, risk=False)
    assert made.opening.title.endswith(ending) and made.firm == (k == 2)


def test_stored_sections_open(reference):
    cohort = ro.Cohort({"x": pd.DataFrame(np.eye(6) + 0.5)})
    made = ro.report(cohort, dict.fromkeys(range(6), "all"))
    made.add(reference / "report" / "section_v1.npz")
    assert "Planning" in made.html and "needed for 80% power" in made.html


def test_the_command_takes_labels_from_a_file(tmp_path, monkeypatch, capsys):
    layers = {"rna": Layer(features=100, drivers=60)}
    everyone, truth, _ = ro.simulate.cohort(80, 2, layers=layers, effect=1.5)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study").mkdir()
    everyone.layers["rna"][:40].to_csv("study/rna.csv")
    everyone.layers["rna"][40:].to_csv("array.csv")
    truth[:40].to_csv("labels.csv")
    options = "report study --labels labels.csv --external array.csv --export paper"
    assert main(options.split()) == 0
    assert "The subtypes reproduce" in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "paper" / "reproduce.ipynb").exists()
    assert main(options.split()) == 2 and "not an empty" in capsys.readouterr().err


def test_follow_up_is_no_clinical_variable_and_keeps_its_name(tmp_path):
    rng = np.random.default_rng(0)
    ids = pd.Index([f"P{n}" for n in range(40)], name="patient")
    sheet = {
        "Group": np.repeat(["a", "b"], 20),
        "Age (years)": rng.integers(30, 80, 40),
        "Response": rng.choice(["yes", "no"], 40),
        "Vital status": rng.choice(["Alive", "Dead"], 40),
        "Follow-up (months)": rng.uniform(1, 60, 40),
        "Time to progression (months)": rng.uniform(1, 60, 40),
    }
    pd.DataFrame(sheet, ids).to_csv(tmp_path / "clinical.csv")
    arms = pd.DataFrame(rng.integers(-1, 2, (40, 3)), ids, ["1p", "1q", "3p"])
    arms.to_csv(tmp_path / "arms.csv")
    cohort = ro.read_cohort(tmp_path)
    assert cohort.event.startswith("Vital status")
    compared = ro.subtypes.clinical_table(cohort, "Group")
    assert list(compared.table.index) == ["Age (years)", "Response"]
    assert "Time to progression (months)" in " ".join(compared.notes)
    assert "No p-values" in ro.subtypes.alterations(cohort, "Group").methods
    tested = ro.subtypes.alterations(cohort, "Group", built_from=[])
    assert "6 distinct events with" in tested.methods


def test_exported_hazard_ratios_lie_within_their_limits(exported):
    sheets = pd.read_excel(exported / "tables.xlsx", sheet_name=None)
    (table,) = (each for name, each in sheets.items() if "hazard_ratios" in name)
    row = table.iloc[1]
    for kind in ("adjusted", "unadjusted"):
        assert (
            0 < row[f"{kind} low"] < row[f"{kind} hazard ratio"] < row[f"{kind} high"]
        )


def test_the_workbook_holds_the_verdicts_and_tests(exported):
    sheets = pd.read_excel(exported / "tables.xlsx", sheet_name=None, index_col=0)
    assert sheets["summary"]["finding"]["Verdict"].startswith("The data support 2")
    tests, html = sheets["tests"], (exported / "report.html").read_text("utf-8")
    assert tests["verdict"]["Subtypes"] == "supported"
    assert f"gives p = {tests['p']['Survival (log-rank)']:.2g} by permutation" in html
    (medians,) = (
        e for name, e in sheets.items() if re.fullmatch(r"\d+_survival", name)
    )
    assert "median (units of $\\x$<b>)" in medians


def test_exported_images_have_300_dpi(exported):
    (svg,) = exported.glob("figures/*all_layers.svg")
    image = re.search(r"<image .*?/>", svg.read_text("utf-8"), re.S)[0]
    pixels = Image.open(
        io.BytesIO(base64.b64decode(re.search('base64,([^"]+)', image)[1]))
    )
    points = float(re.search(r'width="([\d.]+)"', image)[1])
    assert pixels.width / points * 72 == pytest.approx(300, rel=0.01)


@pytest.fixture(scope="module")
def leukaemia():
    return ro.report(ro.datasets.leukaemia(), risk=False)


def test_the_leukaemia_page_sets_its_findings_beside_the_known_classes(leukaemia):
    for phrase in ("is B (95 of 95)", "is T (33 of 33)", "is KMT2A-AFF1 (10 of 10)"):
        assert phrase in leukaemia.summary
    titles = [each.title for each in leukaemia.sections if each.parts]
    assert titles[:3] == ["Sample check", "The groups", "Known classes"]
    assert any(name.endswith("tree") for name in leukaemia.figures)
    assert not re.search(r"\bp [=<]|\bSD\b|hazard|log-rank", leukaemia.summary)
    assert (
        "subtype"
        not in leukaemia.tables[
            next(name for name in leukaemia.tables if name.endswith("clinical_tests"))
        ].index
    )


def test_each_dot_names_its_own_patient(leukaemia):
    (figure,) = (each for each in leukaemia.opening.parts if each.kind == "figure")
    dots = pd.DataFrame(figure.dots, columns=["left", "top", "id"]).set_index("id")
    latent, ax = leukaemia.arguments["fit"].latent, figure.source.axes[0]
    assert len(dots) == 128
    assert dots["left"].corr(latent[ax.get_xlabel()]) == pytest.approx(1)
    assert dots["top"].corr(latent[ax.get_ylabel()]) == pytest.approx(-1)


@pytest.mark.parametrize("worse", ["a", "b"])
def test_the_first_screen_names_the_group_that_fares_worse(worse):
    rng, group = np.random.default_rng(0), pd.Series(list("ab") * 30)
    years = rng.exponential(np.where(group == worse, 2, 12))
    sheet = pd.DataFrame({"group": group, "years": years, "relapse": 1})
    layers = {"x": pd.DataFrame(rng.normal(size=(60, 20)))}
    cohort = ro.Cohort(layers, None, sheet, "years", "relapse", time_unit="years")
    summary = ro.report(cohort, "group", risk=False).summary
    found = re.search(r"(\w) fares worse: within (\d) years?, (\d+)% had", summary)
    share = np.mean(years[group == worse] <= int(found[2]))
    assert (found[1], int(found[3])) == (worse, round(100 * share))
    assert "(relapse)" in summary


def outlook_of(sheet, event="event", **options):
    """What the first screen says of outcome, for the groups in a sheet."""
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(len(sheet), 5)))
    cohort = ro.Cohort({"x": x}, None, sheet, "years", event, time_unit="years")
    analysis = named_groups(cohort, "group", [])
    described = ro.subtypes.characterise(cohort, "group", **options)
    analysis.parts |= described.parts
    return outcomes.outlook(analysis), analysis


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ("dead", "had died"),
        ("OS", "had died"),
        ("event", "had the event (such as death or relapse),"),
        ("PFI", "had the event (PFI)"),
        ("death_or_relapse", "had the event (death_or_relapse)"),
    ],
)
def test_the_endpoint_is_named_as_its_column_allows(event, words):
    years = np.r_[np.linspace(0.5, 3, 20), np.linspace(2.5, 9, 20)]
    sheet = pd.DataFrame({"group": np.repeat(["a", "b"], 20), "years": years, event: 1})
    assert words in outlook_of(sheet, event)[0]


def test_a_difference_that_adjustment_reverses_is_not_said_to_hold():
    rng, group = np.random.default_rng(0), np.repeat(["a", "b"], 150)
    late = rng.random(300) < np.where(group == "a", 0.85, 0.15)
    years = rng.exponential(np.where(late, 1, 30) * np.where(group == "a", 2.5, 1))
    sheet = pd.DataFrame({"group": group, "late": late, "years": years, "event": 1})
    said, _ = outlook_of(sheet, covariates=["late"])
    assert said.startswith("a fares worse") and "The order is reversed" in said


def test_few_events_are_not_taken_for_equal_outcomes():
    sheet = pd.DataFrame({"group": list("ab") * 15, "years": range(1, 31)})
    said, _ = outlook_of(sheet.assign(event=[1] * 4 + [0] * 26))
    assert said.startswith("Only 4 of 30 patients had the event") and "too few" in said


def test_a_group_of_one_does_not_speak_for_the_cohort():
    rng, group = np.random.default_rng(0), ["a", "b"] * 30 + ["lone"]
    years, event = [*rng.uniform(1, 9, 60), 1.2], [1] * 60 + [0]
    sheet = pd.DataFrame({"group": group, "years": years, "event": event})
    _, analysis = outlook_of(sheet)
    ratios = analysis.parts["prognosis"].table["hazard_ratio"]
    assert np.isnan(ratios["lone"]) and ratios[["a", "b"]].notna().all()
    assert outcomes.detectable(analysis).parts[-1].source["effect"].notna().all()
    calls = pd.DataFrame({"TP53": [1, 0] * 20 + [0] * 20 + [1], "RB1": [0] * 61})
    mutated = ro.Cohort({"mutations": calls}, clinical=sheet[["group"]])
    assert ro.subtypes.alterations(mutated, "group").table["commonest_in"].item() == "a"


def test_a_second_summary_of_one_assay_is_not_tested():
    plan = {"rna": Layer("continuous", 40, 20), "protein": Layer("continuous", 20, 10)}
    layers = ro.simulate.cohort(40, 2, layers=plan, effect=1.5).cohort.layers
    cohort = ro.Cohort({**layers, "rna_panel": layers["rna"].iloc[:, :10]})
    fit = ro.subtypes.icluster(cohort.subset(layers=["rna"]), k=2)
    assert ro.subtypes.markers(cohort, fit, layer="rna_panel").descriptive
    assert not ro.subtypes.markers(cohort, fit, layer="protein").descriptive


@pytest.mark.parametrize(
    ("column", "warned"), [("plate", True), ("label", True), ("known_class", False)]
)
def test_the_headline_names_a_confounder_but_not_a_known_class(column, warned):
    layers = {"x": Layer("continuous", features=100, drivers=50)}
    cohort, truth, _ = ro.simulate.cohort(50, 2, layers=layers, effect=1.5)
    sheet = truth.map({1: "A", 2: "B"}).to_frame(column)
    made = ro.report(ro.Cohort(cohort.layers, clinical=sheet))
    assert (
        (f'reflect the column "{column}"' in made.opening.title) == warned != made.firm
    )
    assert re.search(r"Subtype 1 is [AB] \(25 of 25\)", made.summary)
    assert ("published=" in made.summary) == (column == "label")
    assert ("known already" in made.summary) != warned


def test_without_groups_the_page_is_about_the_axes():
    made = ro.report(ro.simulate.cohort(70, 1, programmes=6).cohort, risk=False)
    assert made.opening.title == "No evidence of subtypes"
    assert "Factor 1 is led by" in made.summary
    assert not re.search(r"Group \d|Subtype \d|[Bb]est split", made.html)
    assert any(name.endswith("hazard_ratios") for name in made.tables)


def test_without_groups_the_first_screen_says_what_could_not_be_judged():
    layers = ro.simulate.cohort(70, 1, programmes=6).cohort.layers
    rna = layers["rna"]
    sheet = pd.DataFrame({"years": range(1, 71), "dead": [1, 1] + [0] * 68}, rna.index)
    cohort = ro.Cohort({"rna": rna}, None, sheet, "years", "dead")
    made = ro.report(cohort, external=rna.add_prefix("other", axis=0), risk=False)
    assert made.html.count("Only 2 of 70 patients had died, which is too few") == 2
    assert "The external cohort was not used" in made.summary


def test_only_alterations_that_are_tested_count_against_power():
    calls = pd.DataFrame(np.eye(40, dtype=int)).add_prefix("G").assign(TP53=[0, 1] * 20)
    made = ro.report(ro.Cohort({"mutations": calls}), dict(enumerate("aabb" * 10)))
    assert "One of 1 alteration in mutations" in made.html
    assert "Outcome: No survival data were given." in made.summary


def test_the_command_gives_no_advice_for_python(tmp_path, monkeypatch, capsys):
    cohort, truth, _ = ro.simulate.cohort(40, 2, layers={"rna": Layer(features=60)})
    monkeypatch.chdir(tmp_path)
    cohort.layers["rna"].to_csv("rna.csv")
    sheet = cohort.clinical.assign(arm=truth, plate=list("AB") * 20)
    sheet.rename(columns={"months": "time"}).to_csv("clinical.csv")
    assert main("report . --labels arm --no-risk".split()) == 0
    text = re.sub(r"<[^>]*>", " ", (tmp_path / "report.html").read_text("utf-8"))
    assert "--batch" in text and "--built-from" in text
    printed = capsys.readouterr().out
    assert "--time-unit" in printed
    assert not re.findall(r"\b[a-z_]+=|\bro\.\w+", text + printed)
    assert main("report . -o report.pdf".split()) == 2


def test_the_page_is_the_same_on_any_number_of_cores(monkeypatch):
    monkeypatch.setattr("rare_omics.reporting._report.MANY_VALUES", 0)
    cohort, truth, _ = ro.simulate.cohort(50, 2, layers={"rna": Layer(features=40)})
    one, two = (ro.report(cohort, truth, n_jobs=count).html for count in (1, 2))
    assert one == two and "Do the omics predict" in one


def test_patients_dropped_from_the_external_cohort_are_named():
    everyone, truth, _ = ro.simulate.cohort(60, 2, layers={"rna": Layer(features=60)})
    rna, sheet = everyone.layers["rna"], everyone.clinical
    external = ro.Cohort({"rna": rna[32:]}, clinical=sheet[30:])
    made = ro.report(ro.Cohort({"rna": rna[:30]}), truth[:30], external=external)
    assert sheet.index[30] in made.html and sheet.index[31] in made.html


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_a_phone_shrinks_no_heatmap_and_paper_holds_every_column(tmp_path):
    from playwright.sync_api import sync_playwright

    names = [f"Undifferentiated pleomorphic sarcoma {each}" for each in "ABCDEFGHIJKL"]
    cohort = ro.Cohort({"x": pd.DataFrame(np.eye(6) + 0.5)})
    made = ro.report(cohort, dict(enumerate(names[:2] * 3)))
    made.add(pd.DataFrame("12.5 (10.1 to 14.9)", ["W" * 200, "age"], names))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 390, "height": 900})
        tab.goto(made.save(tmp_path / "report.html").as_uri())
        scale = "each => each.getBoundingClientRect().width / each.naturalWidth"
        assert tab.locator(".opening img").evaluate(scale) > 0.75
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390
        tab.set_viewport_size({"width": 673, "height": 900})  # A4's text
        tab.emulate_media(media="print")
        assert tab.evaluate("document.documentElement.scrollWidth") <= 673
        assert set(names) <= set(tab.locator("th").all_inner_texts())
