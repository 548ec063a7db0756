"""One patient's page: left out of its models, right, and silent about the others."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rare_omics as ro
from rare_omics.cli import main
from rare_omics.patient import profile
from rare_omics.patient.outliers import against_cohort, residuals
from rare_omics.patient.sample import separate

RNG = np.random.default_rng(0)
IDS = pd.Index([f"case{number:02}" for number in range(41)])
GENES = pd.Index(sorted(ro.datasets.gene_sets("hallmark")["HALLMARK_E2F_TARGETS"]))
GROUP = pd.Series(np.arange(41) % 2, IDS)
LEVELS = RNG.uniform(6, 10, len(GENES))
MEANS = LEVELS + np.outer(GROUP, np.arange(len(GENES)) < 50)
MEANS += RNG.normal(0, 0.5, (41, 1))  # depth
RNA = pd.DataFrame(RNG.poisson(2 ** RNG.normal(MEANS, 0.25)), IDS, GENES)
MUTATED = pd.DataFrame({"TP53": np.arange(41) < 10, "KRAS": IDS == "case20"}, IDS)
COHORT = ro.Cohort({"rna": RNA[:40], "mutations": MUTATED[:40]})
NEW = RNA.iloc[40].rename("new")


@pytest.fixture(scope="module")
def fit():
    return ro.subtypes.discover(COHORT, k=2)


def test_a_new_sample_in_any_form_gets_the_fits_own_answer(fit):
    alone = ro.Cohort({"rna": NEW.to_frame().T})
    expected = profile(COHORT, alone, fit)
    assert expected.typical and expected.subtype == fit.labels["case00"]
    assert np.allclose(expected.probabilities, fit.model.probabilities(alone).iloc[0])
    assert (expected.neighbours["subtype"] == expected.subtype).all()
    for form in (NEW, NEW[::-1], {"rna": NEW}, NEW.to_frame().T, NEW.to_frame()):
        pd.testing.assert_frame_equal(profile(COHORT, form, fit).table, expected.table)


def test_a_member_is_judged_without_their_own_data(fit):
    rna = RNA[:40].copy()
    rna.loc["case03"] = rna.loc["case03"].to_numpy()[::-1]
    spoilt = COHORT.with_layer("rna", rna)
    own = COHORT.subset(["case03"])
    first, second = profile(COHORT, "case03", fit), profile(spoilt, own, fit)
    assert first.others == 39 and first.subtype == fit.labels["case03"]
    assert first.resemblance.equals(second.resemblance)
    assert first.table.equals(second.table) and first.axes.equals(second.axes)
    assert profile(spoilt, "case03", fit).typical is False


def test_every_sample_of_the_same_person_is_left_out():
    people = pd.DataFrame({"person": np.arange(40) // 2}, IDS[:40])
    paired = ro.Cohort(COHORT.layers, clinical=people, patient="person")
    assert list(separate(paired, "case01")[0].patients) == list(IDS[2:40])


def test_a_stranger_is_assigned_nothing(fit):
    found = profile(COHORT, NEW.set_axis(GENES[::-1]), fit)
    assert found.typical is False and found.subtype is None and found.outliers.empty
    assert "is unlike" in found.page.html and "probability" not in found.page.html


def test_other_units_and_low_depth_are_named(fit):
    for sample, cause in [
        (np.log2(NEW + 1), "are logged, and the cohort's are unlogged"),
        (NEW / NEW.sum() * 1e6, "are normalised, and the cohort's are whole counts"),
        (NEW // 200, "of the median depth"),
    ]:
        found = profile(COHORT, sample, fit)
        assert found.typical is False and cause in found.summary
    for count in (5, 41):  # fewer normals than patients, and more
        with pytest.raises(ro.InputError, match="values are logged"):
            profile(COHORT, NEW, fit, normals=np.log2(RNA[:count] + 1))


def test_the_page_has_every_alteration_with_its_variant(fit):
    genes = GENES[:60]
    mutated = pd.DataFrame(np.eye(40, 60, dtype=int), IDS[:40], genes)
    mutated.loc["case02"] = 1
    calls = pd.DataFrame(
        {"patient": "case02", "gene": genes, "effect": "Missense_Mutation"}
    ).assign(change=[f"p.R{number}H" for number in range(60)])
    cohort = ro.Cohort({"rna": RNA[:40], "maf": mutated}, calls={"maf": calls})
    for patient in ("case02", cohort.subset(["case02"])):
        page = profile(cohort, patient, fit).page.html
        assert all(f"missense {change}" in page for change in calls["change"])


@settings(max_examples=8)
@given(st.sampled_from(list(GENES[50:])), st.sampled_from([8, 1 / 8]))
def test_an_eightfold_change_is_the_only_outlier(gene, fold):
    sample = NEW.mask(GENES == gene, round(NEW[gene] * fold))
    table = against_cohort(*separate(COHORT, sample))
    assert list(table["gene"][table["outlier"]]) == [gene]
    assert 0.5 < table["estimate"].iloc[0] / np.log2(fold) < 1.3


def test_no_value_helps_to_predict_itself():
    rng = np.random.default_rng(0)
    values = rng.normal(rng.normal(size=(31, 3)) @ rng.normal(size=(3, 40)), 0.2)
    plain = residuals(values[:30], values[30])
    raised = residuals(values[:30], values[30] + 3 * (np.arange(40) == 5))
    assert raised[-1, 5] - plain[-1, 5] == pytest.approx(3)
    assert 0.2 < plain.std() < 0.25 * values.std()


def test_normals_alterations_and_pathways(fit):
    normals = pd.DataFrame(RNG.poisson(2**LEVELS, (6, len(GENES))), columns=GENES)
    normals[GENES[-1]] //= 16
    found = profile(COHORT, "case02", fit, normals=normals)
    first = found.against_normals.iloc[0]
    assert (first["gene"], first["outlier"], first["cohort_share"]) == (GENES[-1], 1, 1)
    assert found.alterations.iloc[:, 1:5].to_numpy().tolist() == [
        ["TP53", "mutated", 9, 39]
    ]
    assert "HALLMARK_E2F_TARGETS" in found.pathways.table.index


def test_the_page_names_nobody_else_unless_asked(fit):
    patchy = COHORT.with_layer("mutations", MUTATED[:30])
    page = profile(patchy, NEW.rename("<b>new</b>"), fit).page.html
    assert "case" not in "".join(page.split('"')[::2]) and "<b>new" not in page
    assert "For research only" in page
    named = profile(COHORT, NEW, fit, identify=True)
    assert named.neighbours["patient"].iloc[0] in named.page.html


@pytest.mark.parametrize(
    ("patient", "message"),
    [
        ("nobody", "no patient nobody"),
        (RNA[:2], "one sample"),
        ({"protein": NEW}, "same names"),
        (NEW.add_prefix("x"), "No feature"),
    ],
)
def test_bad_input(patient, message, fit):
    with pytest.raises(ro.InputError, match=message):
        profile(COHORT, patient, fit)


def test_the_command_takes_a_member_or_a_new_file(tmp_path, capsys):
    (study := tmp_path / "study").mkdir()
    RNA[:40].T.rename_axis("gene").to_csv(study / "rna.csv")
    NEW.rename_axis("gene").to_csv(tmp_path / "new.csv")
    command = ["patient", str(study), "-o", str(page := tmp_path / "page.html")]
    assert main([*command, "case05"]) == 0 and "of case05" in page.read_text("utf-8")
    assert main([*command, "new", "--new", str(tmp_path / "new.csv")]) == 0
    assert "40 other patients" in page.read_text("utf-8")
    assert main([*command, "case99"]) == 2 and "case99" in capsys.readouterr().err
