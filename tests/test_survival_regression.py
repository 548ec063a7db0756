"""Formulas, Cox regression and the other clinical analyses, as users meet them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.optimize import minimize

import rare_omics as ro
from rare_omics.data._formulas.formula import parse
from rare_omics.survival import cox, cumulative_incidence, kaplan_meier, rmst

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def patients(n=60, seed=0):
    rng = np.random.default_rng(seed)
    columns = {
        "time": rng.exponential(20, n),
        "event": 1 * (rng.random(n) < 0.6),
        "age": rng.normal(55, 10, n),
        "arm": np.resize(["A", "B"], n),
        "site": np.resize(["north", "south", "west"], n),
    }
    return pd.DataFrame(columns, [f"P{i:02}" for i in range(n)])


NAMES = [
    "Ki-67 (%)",
    "T stage",
    "HLA-A",
    "HLA",
    "A",
    "a:b",
    "1p/19q",
    "log",
    "β2 µg",
    "2",
]


@given(
    st.lists(st.sampled_from(NAMES), min_size=2, max_size=4, unique=True), st.booleans()
)
def test_any_column_names_make_a_formula(names, quoted):
    first, second, *rest = (f"`{name}`" if quoted else name for name in names)
    formula = parse(" + ".join([f"{first} * sqrt({second})", *rest]), NAMES)
    assert formula.columns == names and len(formula.terms) == len(names) + 1


@given(st.text(" +-*/:^()~`,.01Ilogab", max_size=14))
def test_any_text_is_a_formula_or_an_input_error(text):
    try:
        assert set(parse(text, ["a", "b", "a b"], ["strata"]).columns) <= {
            "a",
            "b",
            "a b",
        }
    except ro.InputError:
        pass


@pytest.mark.parametrize(
    "code",
    [
        "open({!r}, 'w')",
        "I(open({!r}, 'w'))",
        "{{open({!r}, 'w')}}",
        "`open({!r}, 'w')`",
    ],
)
def test_a_formula_runs_no_code(tmp_path, code):
    text = code.format(str(tmp_path / "made"))
    with pytest.raises(ro.InputError):
        cox(patients(), f"age + {text}")
    assert cox(patients().rename(columns={"age": text}), text).table.index[0] == text
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("age + Arm", {}, "Did you mean 'arm'"),
        ("age + same", {}, "term same is constant"),
        ("age + months", {}, "term months is constant, or follows"),
        ("age + site", {"strata": "site"}, r"term site\[south\] is constant among"),
        ("age + factor(time)", {}, "outcome cannot be a covariate"),
        ("age * arm * site * log(months) * I(age^2)", {}, "too few events"),
        ("age", {"entry": "late"}, "entry is after the end of follow-up .* for P03"),
        ("log(age - 60)", {}, "has no value for P02"),
        ("age + (arm", {}, "cannot be read"),
        ("(age + arm + site)^9^9", {}, "too many interactions"),
        ("time ~ age", {}, "Leave the outcome out"),
        ("age * strata(site)", {}, "on its own"),
        ("arm", {"reference": {"arm": "C"}}, "'C' is not known"),
        ("age", {"time": "days"}, "'days' is not known"),
    ],
)
def test_a_bad_model_names_its_cause(formula, options, message):
    sheet = patients().assign(same=3, months=lambda t: 12 * t["age"], late=0.0)
    sheet.loc["P03", "late"] = 500
    with pytest.raises(ro.InputError, match=message):
        cox(sheet, formula, **options)


@pytest.mark.parametrize("levels", [["II", "I", "III"], ["west", "north", "south"]])
def test_the_reference_is_the_first_level_and_the_term_test_ignores_it(levels):
    sheet = patients().assign(stage=np.resize(levels, 60))
    plain = cox(sheet, "stage * age")
    named = cox(sheet, "stage * age", reference={"stage": levels[0]})
    ordered = cox(sheet.astype({"stage": pd.CategoricalDtype(levels)}), "stage * age")
    assert plain.references == {"stage": min(levels)}
    assert_frame_equal(named.table, ordered.table, check_like=True)
    assert_allclose(named.terms["p"], plain.terms["p"], atol=0.01)


def test_firth_maximises_the_penalised_likelihood_with_late_entry():
    sheet = patients(30).assign(entry=lambda t: t["time"] / 4)
    sheet["spared"] = (sheet["event"] == 0) & (sheet["arm"] == "A")
    x = sheet[["age", "spared"]].to_numpy(float) / [10, 1]

    def penalised(beta):
        loglik, information = 0, 0
        for death in np.flatnonzero(sheet["event"]):
            at = sheet["time"].iloc[death]
            rows = x[(sheet["time"] >= at) & (sheet["entry"] < at)]
            weights = np.exp(rows @ beta)
            loglik += x[death] @ beta - np.log(weights.sum())
            information += np.cov(rows.T, aweights=weights, ddof=0)
        return -loglik - np.linalg.slogdet(information)[1] / 2

    fit = cox(sheet, "I(age / 10) + spared", entry="entry")
    assert fit.firth and "Firth" in fit.notes[0]
    assert_allclose(
        fit.table["estimate"], minimize(penalised, [0, 0], tol=1e-8).x, atol=1e-4
    )
    assert (
        (fit.table["p"] < 0.05) == (fit.table["ci_low"] * fit.table["ci_high"] > 0)
    ).all()
    with pytest.warns(ro.ConvergenceWarning, match="spared"):
        cox(sheet, "age + spared", firth=False)


def test_the_change_to_firth_moves_the_answer_little():
    sheet = patients(70)
    sheet["time"] *= np.where(sheet["arm"] == "B", 0.5, 1)
    plain, penalised = (cox(sheet, "age + arm + site", firth=e) for e in (False, True))
    assert_allclose(penalised.table["statistic"], plain.table["statistic"], atol=0.2)


def test_rows_cut_in_two_change_nothing():
    sheet = patients().assign(entry=0.0)
    early = sheet.assign(time=sheet["time"] / 2, event=0)
    long = pd.concat([early, sheet.assign(entry=early["time"])])
    expected = cox(sheet, "age + arm")
    for table in long, long.reset_index(names="patient"):
        fit = cox(table, "age + arm", entry="entry")
        assert fit.patients == 60 and not fit.robust
        assert_frame_equal(fit.table, expected.table)
        assert_frame_equal(fit.proportional_hazards, expected.proportional_hazards)


def test_a_patient_entered_twice_gains_no_precision():
    sheet = patients()
    twice = cox(pd.concat([sheet, sheet]), "age", ties="breslow")
    once = cox(sheet, "age", cluster=sheet.index.to_series(), ties="breslow")
    assert twice.robust and "overlap" in twice.notes[0]
    assert_frame_equal(twice.table, once.table)


def test_a_cohort_gives_its_batch_features_and_subtypes():
    sheet = patients()
    x = pd.DataFrame(
        np.random.default_rng(1).normal(size=(60, 2)), sheet.index, ["NKX2-1", "B"]
    )
    clinical = sheet.assign(MRN=np.arange(60) + 70_000)
    cohort = ro.Cohort(
        {"rna": x}, clinical=clinical, time="time", event="event", batch="site"
    )
    subtype = (x["B"] > 0).map({True: "high", False: "low"})
    fit = cox(
        cohort,
        "NKX2-1 + subtype + arm",
        layer="rna",
        covariates={"subtype": subtype[::-1]},
    )
    table = sheet.join(x).assign(subtype=subtype)
    assert_frame_equal(
        fit.table, cox(table, "NKX2-1 + subtype + arm", strata="site").table
    )
    for formula in "arm + MRN", "subtype + MRN":
        with pytest.raises(ro.InputError, match="identify patients"):
            cox(cohort, formula, covariates={"subtype": subtype})
    for figure in fit.plot().figure, fit.plot_proportional_hazards():
        figure.canvas.draw()


def test_a_scan_uses_the_dose_of_few_carriers_and_centres_their_ratios():
    rng, sheet = np.random.default_rng(3), patients(80)
    sheet["event"] *= rng.random(80) < 0.4
    rare = pd.DataFrame(1.0 * (rng.random((80, 800)) < 0.03), sheet.index)
    table = ro.survival.cox_scan(rare, sheet["time"], sheet["event"]).table.dropna()
    assert abs(table["estimate"].median()) < 0.15 and (table["p"] < 0.05).mean() < 0.07
    assert (table["estimate"] * table["statistic"] >= 0).all()
    dose = (1 / sheet["time"].rank()).where(sheet["time"].rank() % 4 == 1, 0) * sheet[
        "event"
    ]
    both = pd.DataFrame({"dose": dose, "carrier": dose > 0})
    p = ro.survival.cox_scan(both, sheet["time"], sheet["event"]).table["p"]
    assert p["dose"] != p["carrier"]


def test_curves_carry_the_test_and_say_what_they_do_not_know():
    sheet = patients()
    inputs = sheet["time"], sheet["event"], sheet["arm"]
    curves = kaplan_meier(*inputs)
    assert curves.p_value == ro.survival.logrank(*inputs).p_value
    assert curves.plot().get_title("left") == f"Log-rank p = {curves.p_value:.2g}"
    spared = kaplan_meier([4, 5, 6], [0, 0, 0]).at([2, 7]).loc["All"]
    assert (
        spared["ci_low"][2] == pytest.approx(0.025 ** (1 / 3))
        and spared.loc[7][1:].isna().all()
    )
    assert kaplan_meier([118], [1]).medians.iloc[0, 2:].tolist() == [118, 0, np.inf]


def test_a_restricted_mean_needs_follow_up_and_names_its_reference():
    sheet = patients().assign(event=1)
    found = rmst(sheet["time"], sheet["event"], sheet["arm"], 15, reference="B")
    means = sheet["time"].clip(upper=15).groupby(sheet["arm"]).mean()
    assert_allclose(found.table["estimate"], means)
    assert found.differences["estimate"]["A"] == pytest.approx(means["A"] - means["B"])
    with pytest.raises(ro.InputError, match="group A ends at 5"):
        rmst(sheet["time"].clip(upper=5), sheet["time"] < 5, sheet["arm"], 15)


@given(
    st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3)), min_size=1, max_size=12)
)
def test_incidences_and_survival_add_up_to_one(rows):
    time, cause = np.array([*rows, (3, 1), (4, 0)]).T
    groups = np.arange(len(time)) % 2
    found = cumulative_incidence(time, cause, groups, permutations=19)
    total = found.table.groupby(["group", "time"])["estimate"].sum()
    assert_allclose(
        1 - total, kaplan_meier(time, cause > 0, groups).table["estimate"], atol=1e-12
    )
    assert found.tests["p"].between(0, 1).all() and found.table.notna().all(axis=None)


def test_causes_in_words_equal_their_numbers():
    sheet = patients().assign(cause=np.resize([0, 1, 2, 1, 0], 60))
    words = sheet["cause"].map({0: "Alive", 1: "death", 2: "relapse"})
    expected = cumulative_incidence(sheet["time"], sheet["cause"], sheet["arm"]).tests
    cohort = ro.Cohort(
        {"x": sheet[["age"]]},
        clinical=sheet.assign(first=words),
        time="time",
        event="event",
    )
    assert_allclose(cumulative_incidence(cohort, "first", "arm").tests, expected)
    fit = ro.survival.fine_gray(cohort, "age", cause="first", of="Relapse")
    assert_frame_equal(fit.table, ro.survival.fine_gray(sheet, "age", of=2).table)
    with pytest.raises(ro.InputError, match="censored="):
        cumulative_incidence(sheet["time"], words.replace("Alive", "CCR"))


def test_grays_p_for_a_tiny_group_is_that_of_all_possible_groups():
    time, cause = np.arange(1, 11), np.resize([1, 1, 2], 10)

    def test(pair, **options):
        groups = np.isin(time, pair)
        return cumulative_incidence(time, cause, groups, **options).tests.loc[1]

    # Without censoring, the permutations only choose which two patients form the group.
    pairs = combinations(time, 2)
    every = np.array([test(e, method="chi_square")["statistic"] for e in pairs])
    found = test((1, 2))
    assert found["p"] == pytest.approx((every >= found["statistic"]).mean(), rel=0.35)
    assert found["p_chi_square"] < found["p"] / 5
