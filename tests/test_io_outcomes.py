"""No death, diagnosis or normal sample is guessed, and every remedy works."""

import ast
import re
import shlex
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rare_omics as ro
from rare_omics.cli import main
from rare_omics.reporting.wording import with_flags

IDS = [f"P{number}" for number in range(9)]
MONTHS = [float(each) for each in range(5, 14)]
DEAD = [1, 0, 0] * 3
RNA = "gene," + ",".join(IDS) + "\nTP53" + ",1.5" * 9 + "\nMYC" + ",2.5,3,4" * 3


def clinic(**columns):
    """A sheet of nine patients. A list of three is repeated."""
    cells = {name: list(v) * (9 // len(v)) for name, v in columns.items()}
    return pd.DataFrame(cells, pd.Index(IDS, name="patient"))


@pytest.fixture
def saved(tmp_path):
    def write(**files):
        for name, content in files.items():
            text = content if isinstance(content, str) else content.to_csv()
            (tmp_path / f"{name}.csv").write_text(text, "utf-8")
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("heading", "words"),
    [
        ("status", ["Died (sepsis)", "Alive, no recurrence", "lost to follow-up"]),
        ("status", ["DEAD OF UNKNOWN CAUSE", "A.W.D.", "Living with metastases"]),
        ("Outcome", ["deceased - other", "No evidence of disease", "not dead"]),
        ("Vital status", ["2: Dead", "1: Alive", "1: Alive"]),
        ("Alive", ["No", "Yes", "yes"]),
        ("Survived (Y/N)", ["N", "Y", "Y"]),
        ("Death", ["yes", "no", "no"]),
        ("Status (1=alive, 2=dead)", [2, 1, 1]),
        ("Status (dead=0; alive=1)", [0, 1, 1]),
        ("Status (0 dead, 1 alive)", [0, 1, 1]),
        ("Status (dead 0 alive 1)", [0, 1, 1]),
        ("Status (1-Dead/0-Alive)", [1, 0, 0]),
        ("status", ["Dead (1)", "Alive (0)", "Alive (0)"]),
        ("Vital status recode (study cutoff used)", ["Dead", "Alive", "Alive"]),
        ("Mortality", ["Non-survivor", "Survivor", "Survivor"]),
    ],
)
def test_what_a_clinician_would_read(heading, words, saved):
    sheet = clinic(OS_months=MONTHS, **{heading: words})
    table = ro.io.read_survival(sheet)
    cohort = ro.io.read_cohort(saved(clinical=sheet, rna=RNA))
    assert table.event.tolist() == cohort.survival.event.tolist() == DEAD
    assert f"{words[0]} (3) as a" in str(table.attrs["notes"])


@pytest.mark.parametrize(
    ("heading", "words"),
    [
        ("status", ["DOD", "NED", "Progression"]),
        ("status", ["Dead", "Alive", "Alive?"]),
        ("status", ["Dead", "Alive", "LTFU, probably dead"]),
        ("status", ["Dead", "Alive", "Death: no"]),
        ("status", ["Dead", "Alive", "Hospice"]),
        ("status", ["†", "Alive", "Alive"]),
        ("status", ["Dead", "Alive", "Death-free"]),
        ("status", ["Dead", "Alive", "Survived 3 months"]),
        ("status", ["Dead", "Alive", "NED - DOC"]),
        ("status", ["Yes", "No", "No"]),
        ("Overall survival", ["Yes", "No", "No"]),
        ("Survival", [1, 0, 0]),
        ("Alive", [1, 0, 0]),
        ("status", [1, 0, 2]),
        ("Status (1=alive)", [1, 0, 0]),
    ],
)
def test_other_words_are_asked_about(heading, words):
    question = f"{re.escape(heading)} holds.*event_value="
    with pytest.raises(ro.InputError, match=question):
        ro.io.read_survival(clinic(OS_months=MONTHS, **{heading: words}))


@given(st.text("abcdefghijklmnopqrstuvwxyz", min_size=7, max_size=12))
def test_an_unknown_word_is_never_a_status(word):
    with pytest.raises(ro.InputError, match=word):
        ro.io.read_survival(clinic(OS_months=MONTHS, status=["Dead", "Alive", word]))


@pytest.mark.parametrize("start", [41_400, 20_130_501])
def test_dates_that_were_saved_as_numbers_are_not_times(start):
    ends = {"Last follow-up": [start + each for each in MONTHS]}
    sheet = clinic(Diagnosis=[start] * 3, status=DEAD, **ends)
    assert ro.io.read_survival(sheet).time.tolist() == MONTHS


def test_notes_quote_no_record_number(saved):
    sheet = clinic(unit=["X7654321", *range(1_234_560, 1_234_568)])
    cohort = ro.read_cohort(saved(clinical=sheet, rna=RNA), quiet=True)
    assert "kept as text" in str(cohort.notes) and "7654321" not in str(cohort.notes)


@pytest.mark.parametrize("heading", ["Sample", "Study ID", "apart"])
def test_names_never_become_the_ids_of_rows(heading, saved):
    names = [f"Anna Sm{letter}th" for letter in "abcdefghi"]
    sheet = clinic(Patient=names, OS_months=MONTHS, status=DEAD)
    files = {"clinical": sheet.rename_axis(heading)}
    if heading == "apart":
        links = sheet[["Patient"]].rename_axis("Sample")
        files = {"clinical": sheet.set_index("Patient"), "samples": links}
    cohort = ro.read_cohort(saved(rna=RNA, **files), quiet=True)
    assert list(cohort.patients) == IDS and is_right(cohort.survival)
    assert "Anna" not in str(cohort.notes)


def test_a_code_is_checked_against_a_column_of_words():
    words = ["Died of Disease", "Living", "Living"]
    sheet = clinic(OS_months=MONTHS, overall_survival=[0, 1, 1], from_cancer=words)
    with pytest.raises(
        ro.InputError, match="overall_survival and from_cancer disagree"
    ):
        ro.io.read_survival(sheet)


def test_each_endpoint_has_its_own_vocabulary(saved):
    words = ["Died of other causes", "Alive after relapse", "NED"]
    sheet = clinic(status=words, DSS_status=words, RFS_status=words)
    sheet[["OS_months", "DSS_months", "RFS_months", "PFS_months"]] = 5
    sheet["Progression-free"] = ["no", "no", "yes"] * 3
    cohort = ro.read_cohort(saved(rna=RNA, clinic=sheet), quiet=True)
    events = {
        name: cohort.with_endpoint(name).survival.event.tolist()[:3]
        for name in cohort.endpoints
    }
    assert events == {
        "OS": [1, 0, 0],
        "DSS": [0, 0, 0],
        "RFS": [1, 1, 0],
        "PFS": [1, 1, 0],
    }
    assert set(cohort.roles[sheet.columns]) == {"outcome"}


def test_a_code_for_unknown_is_not_censoring():
    sheet = clinic(OS_months=[999, *MONTHS[1:]], status=[2, 1, 1, 2, 1, 9, 2, 1, 1])
    table = ro.io.read_survival(sheet, event_value=2)
    assert list(table.index[table.event.isna()]) == ["P0", "P5"]


@pytest.mark.parametrize("time", [None, "days_to_last_followup", "days_to_death"])
def test_the_dead_keep_their_time_whichever_column_is_named(time):
    sheet = clinic(
        vital_status=["Dead", "Alive", "Alive"],
        days_to_death=[400, None, None],
        days_to_last_followup=[90, 700, 800],
    )
    assert ro.io.read_survival(sheet, time=time).time.tolist() == [400, 700, 800] * 3


def test_what_is_written_for_the_living_under_death():
    sheet = clinic(
        diagnosis_date=["2020-01-01"],
        last_visit_date=["2020-01-21"],
        death_date=["2020-01-31", "alive", "-"],
    )
    assert (
        ro.io.read_survival(sheet).to_numpy().tolist()
        == [[30, 1], [20, 0], [20, 0]] * 3
    )
    everyone = clinic(time_to_death=[*MONTHS[:8], None], status=DEAD)
    assert is_right(ro.io.read_survival(everyone))


def test_a_time_of_death_fills_gaps_in_another_unit():
    sheet = clinic(
        OS_months=[None, 7, 8], status=DEAD, days_to_death=[365.25, None, None]
    )
    assert ro.io.read_survival(sheet).time.tolist() == [12, 7, 8] * 3


# With the right answer, each of these sheets gives MONTHS and DEAD.
DOUBTS = {
    "codes": clinic(OS_months=MONTHS, status=[2, 1, 1]),
    "words": clinic(OS_months=MONTHS, status=["Dead", "Alive", "Stable (CT, 2020)"]),
    "two statuses": clinic(
        months=MONTHS, dead=DEAD, vital_status=["Alive", "Dead", "Dead"]
    ),
    "two times": clinic(time=MONTHS, duration=[1, 2, 3], dead=DEAD),
    "contradiction": clinic(
        months=MONTHS, dead=DEAD, death_date=["2020-01-02"] * 2 + [""]
    ),
    "dates": clinic(
        dead=DEAD,
        diagnosis_date=["01/03/2020"],
        last_contact_date=[f"{1 + day:02g}/03/2020" for day in MONTHS[:7]] + ["", ""],
    ),
    "unit": clinic(follow_up=[1, 6, 7, 1, 9, 10, 1, 12, 13], dead=DEAD).assign(
        days_to_death=np.where(DEAD, MONTHS, np.nan)
    ),
    "decimal": clinic(dead=DEAD, time=[f"{each:g},000" for each in MONTHS]),
    "id": clinic(dead=DEAD, months=MONTHS)
    .rename_axis("code")
    .reset_index()
    .set_index("dead"),
}


def offered(message):
    """The answers that a message lists, as written."""
    return re.findall(r"^    (?!#)(.+?)  # ", message, re.MULTILINE)


def arguments(text):
    call = ast.parse(f"f({text})").body[0].value
    return {each.arg: ast.literal_eval(each.value) for each in call.keywords}


def is_right(survival):
    known = survival.dropna()
    truth = pd.DataFrame({"time": MONTHS, "event": DEAD}, IDS).loc[known.index]
    return len(known) >= 6 and np.array_equal(known, truth)


@pytest.mark.parametrize("doubt", DOUBTS)
def test_the_advice_of_read_survival_works(saved, doubt):
    path = saved(clinic=DOUBTS[doubt]) / "clinic.csv"
    with pytest.raises(ro.InputError) as asked:
        ro.io.read_survival(path)
    answers = offered(str(asked.value))
    answers = answers[:1] if doubt == "id" else answers
    assert any([is_right(ro.io.read_survival(path, **arguments(a))) for a in answers])


@pytest.mark.parametrize("doubt", list(DOUBTS)[:-1])
def test_the_advice_works_as_an_argument_a_flag_and_a_line(saved, doubt, capsys):
    study = saved(rna=RNA, clinic=DOUBTS[doubt])
    with pytest.raises(ro.InputError) as asked:
        ro.read_cohort(study)
    draft = (manifest := study / "cohort.toml").read_text("utf-8")
    command = ["report", str(study), "--check"]
    assert main(command) == 2 and manifest.read_text("utf-8") == draft
    flags = offered(capsys.readouterr().err)
    lines = re.findall(r"#   \(.*\n((?:#\w.*\n)+)", draft)
    right = []
    for answer, flag, line in zip(offered(str(asked.value)), flags, lines, strict=True):
        manifest.write_text(draft, "utf-8")
        cohort = ro.read_cohort(study, **arguments(answer))
        printed = capsys.readouterr().out
        assert main(command + shlex.split(flag)) == 0
        assert capsys.readouterr().out == with_flags(printed)
        manifest.write_text(draft.replace(line, re.sub("(?m)^#", "", line), 1), "utf-8")
        assert ro.read_cohort(study, quiet=True).survival.equals(cohort.survival)
        right.append(is_right(cohort.survival))
    assert any(right)


def test_all_questions_come_together_with_every_conclusion(saved):
    sheet = DOUBTS["codes"].assign(Group=["Tumour"] * 8 + ["Control"], age=61)
    calls = "sample,gene,effect\nP1,TP53,stop_gained\nP2,RB1,odd_change"
    study = saved(
        rna=RNA, clinic=sheet, calls=calls, panel="x;P1;P2;P3\nTP53;1,234;2,345;3,456"
    )
    (study / "broken.csv").write_text("<html>Not found</html>")
    with pytest.raises(ro.InputError) as asked:
        ro.read_cohort(study)
    assert len(asked.value.questions) == 5
    draft = (study / "cohort.toml").read_text("utf-8")
    concluded = tomllib.loads(draft)
    assert concluded["files"]["rna.csv"]["samples"] == "columns"
    assert (concluded["time"], concluded["event"]) == ("OS_months", "status")
    for answer in (
        'files."broken.csv".role = "ignore"',
        'files."clinic.csv".sample_type = "Group"',
        'files."clinic.csv".normal_value = ["Control"]',
        'files."panel.csv".decimal = ","',
        'files."calls.csv".effects = ["stop_gained"]',
        "event_value = 2",
        'roles.age = "baseline"',
        'assays.rna = "rna"',
    ):
        assert f"#{answer}\n" in draft
        draft = draft.replace(f"#{answer}\n", f"{answer}\n", 1)
    draft = draft.replace('"baseline"', '"other"').replace(
        's.rna = "rna"', 's.rna = "protein"'
    )
    (study / "cohort.toml").write_text(draft, "utf-8")
    cohort = ro.read_cohort(study, quiet=True)
    assert is_right(cohort.survival) and list(cohort.patients) == IDS[:8]
    assert cohort.layers["panel"].TP53["P1"] == 1.234
    assert cohort.roles["age"] == "other" and cohort.assays["rna"] == "protein"


def test_a_workbook_gets_a_manifest_of_its_own(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "study.xlsx") as book:
        DOUBTS["codes"].to_excel(book, sheet_name="clinic")
        clinic(TP53=MONTHS, MYC=MONTHS, RB1=MONTHS).to_excel(book, sheet_name="rna")
    with pytest.raises(ro.InputError, match=r"study\.xlsx\.cohort\.toml"):
        ro.read_cohort(path)
    manifest = tmp_path / "study.xlsx.cohort.toml"
    manifest.write_text(
        manifest.read_text().replace("#event_value = 2", "event_value = 2")
    )
    assert is_right(ro.read_cohort(path, quiet=True).survival)


def test_times_that_only_the_dead_lack_stop_the_reading():
    sheet = clinic(OS_months=[None, 7, 8], status=DEAD)
    with pytest.raises(ro.InputError, match=r"3 of the 3.*P0, P3, P6.*doubtful="):
        ro.io.read_survival(sheet)
    assert ro.io.read_survival(sheet, doubtful="missing").time.count() == 6


def test_a_forgotten_word_for_death_is_not_censored():
    sheet = clinic(OS_months=MONTHS, status=["Deceased", "Alive", "D"])
    with pytest.raises(ro.InputError, match="leaves out Deceased"):
        ro.io.read_survival(sheet, event_value="D")


@pytest.mark.parametrize(
    ("heading", "words", "tumours"),
    [
        ("Condition", ["primary tumor", "Matched normal", "tumour"], 6),
        ("Origin", ["T", "N", "T"], 6),
        ("tissue", ["carcinoma near normal duct", "peritumoral", "sarcoma"], 6),
        ("tissue", ["tumour, adjacent to vessel", "tumour (normal TP53)", "liver"], 9),
        ("definition", ["TP", "NT", "TM"], 6),
        ("sample type", ["Tumour", "Cell line", "Unknown"], 9),
        ("sample type", ["Tumour", "Uninvolved margin", "Tumour"], None),
        ("sample type", ["tumour", "negative for tumour", "tumour"], None),
        ("tissue", ["carcinoma", "mucosa distant from tumour", "carcinoma"], None),
        ("tissue", ["HCC", "Non-HCC liver", "HCC"], None),
        ("Karyotype", ["normal", "complex", "normal"], 9),
        ("PAM50", ["Normal", "LumA", "Basal"], 9),
        ("Last scan", ["Tumor free", "With tumor", "With tumor"], 9),
        ("Group", ["control", "treated", "treated"], 9),
        ("sample type", ["Tumour", "Blood", "Tumour"], None),
        ("Mother", ["healthy", "breast cancer", "healthy"], None),
    ],
)
def test_tumour_or_normal(heading, words, tumours):
    table, sheet = clinic(TP53=MONTHS), clinic(**{heading: words})
    if tumours:
        assert len(ro.io.split_normals(table, sheet)[0]) == tumours
        return
    with pytest.raises(ro.InputError, match=heading) as asked:
        ro.io.split_normals(table, sheet)
    settings = map(arguments, offered(str(asked.value)))
    assert {len(ro.io.split_normals(table, sheet, **each)[0]) for each in settings} > {
        9
    }


@pytest.mark.parametrize("pattern", ["{1}-{0}", "{0}{1}", "case{0}.{1}"])
def test_pairs_are_known_by_their_ids(pattern):
    ids = [pattern.format(n, mark) for n in (1, 2, 3) for mark in ("Tumor", "Normal")]
    table = pd.DataFrame({"TP53": [1, 0] * 3}, ids)
    assert ro.io.split_normals(table)[0].TP53.tolist() == [1, 1, 1]


def test_diagnoses_in_a_pedigree(saved):
    family = "id,father,mother,diagnosis\nA,,,{}\nB,,,ovary 52\nC,A,B,"

    def first(words, **options):
        path = saved(family=family.format(words)) / "family.csv"
        return ro.genetics.read_pedigree(path, **options).table.affected["A"]

    for words in ("No known tumours", "never affected", "well at 80", "tumour-free"):
        assert first(words) == 0
    for words in ("Wilms 3", "non-Hodgkin lymphoma", "ca colon (61)", "AML"):
        assert first(words) == 1
    for words in ("fit", "?lung 70", "appendectomy 12", "benign tumour"):
        with pytest.raises(ro.InputError) as asked:
            first(words)
        answers = map(arguments, offered(str(asked.value)))
        assert [first(words, **each) for each in answers] == [1, 0]


@pytest.mark.parametrize(
    "reader",
    "read_matrix read_clinical read_survival read_mutations read_maf read_seg "
    "read_network read_cohort".split(),
)
def test_an_unknown_keyword_is_refused(saved, reader):
    with pytest.raises(ro.InputError, match="decimals"):
        getattr(ro.io, reader)(saved(a=DOUBTS["codes"]) / "a.csv", decimals=",")
