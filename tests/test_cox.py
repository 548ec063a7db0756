import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import rare_omics as ro
from rare_omics.survival import cox_scan


def read(reference, name):
    return pd.read_csv(reference / "cox" / name, index_col=0)


def study(seed=0, n=40, features=6):
    rng = np.random.default_rng(seed)
    ids = [f"P{i}" for i in range(n)]
    x = pd.DataFrame(rng.normal(size=(n, features)), index=ids)
    clinical = {
        "time": rng.integers(1, 15, n),
        "event": (rng.random(n) < 0.6) | (np.arange(n) < 4),
        "covariates": rng.normal(size=n),
        "strata": rng.choice(["a", "b"], n),
    }
    return x, {name: pd.Series(each, index=ids) for name, each in clinical.items()}


@pytest.mark.parametrize(
    "model",
    "days_efron quarters_efron quarters_breslow covariates strata "
    "strata_covariates".split(),
)
def test_fits_match_r(reference, model):
    x, clinical = (
        read(reference, "expression.csv.gz").T,
        read(reference, "clinical.csv"),
    )
    expected = read(reference, "cox_per_gene.csv.gz").loc[model].set_index("gene")
    late = (clinical.stage >= 3).where(clinical.stage.notna())
    for test, column in [("wald", "p_wald"), ("likelihood_ratio", "p_lrt")]:
        table = cox_scan(
            x,
            clinical["days" if "days" in model else "quarters"],
            clinical.event,
            clinical[["age", "male"]] if "covariates" in model else None,
            late if "strata" in model else None,
            ties="breslow" if "breslow" in model else "efron",
            test=test,
        ).table
        assert_allclose(table.estimate, expected.beta, atol=1e-7)
        assert_allclose(table.se, expected.se, rtol=1e-5)
        assert_allclose(table.p, expected[column], atol=1e-5)
        assert (table.n == expected.n).all()


def test_separation_is_flagged_where_r_fails(reference):
    x = read(reference, "monotone_input.csv").T
    clinical = read(reference, "monotone_clinical.csv")
    expected = read(reference, "cox_monotone.csv").drop("constant")
    table = cox_scan(x, clinical.days, clinical.event, test="score").table
    assert table.flag["constant"] == "uninformative"
    table = table.drop("constant")
    # Where a lone carrier died first, R gives NA and no warning.
    finite = (expected.warned == 0) & expected.beta.notna()
    assert ((table.flag == "separated") == ~finite).all()
    assert np.isfinite(table[["estimate", "ci_low"]]).all(axis=None)
    assert_allclose(table.statistic**2, expected.score_chisq, rtol=1e-8)
    assert_allclose(table.estimate[finite], expected.beta[finite], atol=1e-5)


def penalised(beta, design, time, event):
    """Firth's likelihood from its definition, for untied times."""
    loglik, information = 0, 0
    for death in np.flatnonzero(event):
        rows = design[time >= time[death]]
        weights = np.exp(rows @ beta)
        loglik += design[death] @ beta - np.log(weights.sum())
        information += np.cov(rows.T, aweights=weights, ddof=0)
    return loglik + np.linalg.slogdet(information)[1] / 2


@pytest.mark.parametrize("carriers", [[0, 1], [4, 9, 14]])
def test_firth_matches_brute_force(carriers):
    time, event = np.arange(1.0, 31), np.arange(30) % 5 != 4
    x, z = np.isin(np.arange(30), carriers), np.random.default_rng(0).normal(size=30)
    data = (np.column_stack([x, z]), time, event)
    row = cox_scan(pd.DataFrame(x), time, event, z).table.iloc[0]
    top = minimize(lambda beta: -penalised(beta, *data), [0, 0], tol=1e-8)
    assert row.flag == "separated"
    assert row.estimate == pytest.approx(top.x[0], abs=1e-4)
    for limit in row.ci_low, row.ci_high:
        held = minimize(lambda g, b=limit: -penalised(np.r_[b, g], *data), [0])
        assert 2 * (held.fun - top.fun) == pytest.approx(3.8415, abs=1e-3)


@given(st.integers(0, 1000))
def test_gaps_equal_dropping_the_patients(seed):
    x, clinical = study(seed, features=3)
    x[2] = (x[2] > 1).astype(float)
    x = x.mask(np.random.default_rng(seed).random(x.shape) < 0.2)
    together = cox_scan(x, **clinical).table
    columns = ["estimate", "se", "p", "n", "events"]
    for name in x:
        alone = cox_scan(x[name].dropna(), **clinical).table
        assert_allclose(together.loc[[name], columns], alone[columns], atol=1e-3)


@given(st.integers(0, 1000), st.sampled_from([1e-8, -1, 1e8]))
def test_order_and_units_do_not_matter(seed, unit):
    x, clinical = study(seed)
    before = x.copy()
    plain = cox_scan(x, **clinical).table
    other = cox_scan((x[::-1] + 100) * unit, **clinical).table
    assert_allclose(other.estimate * unit, plain.estimate, atol=1e-7)
    assert_allclose(other.p, plain.p, atol=1e-6)
    assert x.equals(before)


@pytest.mark.parametrize("carriers", [1, 3, 10, 30])
def test_level_holds_when_carriers_are_sicker_and_followed_less(carriers):
    rng, p = np.random.default_rng(carriers), []
    for _ in range(20):
        sick = np.arange(80) < 40
        death = rng.exponential(np.where(sick, 0.4, 1))
        censor = rng.exponential(np.where(sick, 0.5, 2))
        x = (rng.random((80, 200)) + 0.5 * ~sick[:, None]).argsort(0).argsort(0)
        scan = cox_scan(
            pd.DataFrame(x < carriers), np.minimum(death, censor), death < censor, sick
        )
        p.extend(scan.table.p.dropna())
    assert np.mean(np.less(p, 0.05)) < 0.062
    assert np.mean(np.less(p, 0.005)) < 0.008


def test_degenerate_features_are_flagged_and_the_scan_goes_on():
    x, clinical = study()
    x = x.assign(constant=0.1, empty=np.nan, twin=2 * clinical["covariates"])
    x["stratum"] = clinical["strata"] == "a"
    scan = cox_scan(x, **clinical)
    assert list(scan.table.flag) == [""] * 6 + ["uninformative"] * 4
    assert scan.table.p.count() == 6
    assert "80% power" in scan.notes[-1]
    assert len(scan.plot().get_yticks()) == 6
    assert "No feature" in cox_scan(x[["empty"]], **clinical).summary


def test_a_covariate_level_without_events_equals_leaving_it_out():
    x, clinical = study()
    time, event = clinical["time"], clinical["event"]
    spared = ~event & (x[0] > 0)
    scan = cox_scan(x, time, event, spared.rename("spared"), test="wald")
    without = cox_scan(x[~spared], time, event, test="wald")
    assert_allclose(scan.table.estimate, without.table.estimate, atol=1e-6)
    assert "no finite estimate" in scan.notes[0]


def test_a_covariate_that_repeats_the_strata_changes_nothing():
    x, clinical = study()
    x[0] = (~clinical["event"] & (x[0] > 0)).astype(float)
    plain = cox_scan(x, **clinical | {"covariates": None}).table
    repeated = cox_scan(x, **clinical | {"covariates": clinical["strata"]}).table
    assert repeated.flag[0] == "separated"
    assert_allclose(repeated.estimate, plain.estimate, atol=1e-3)


def test_patients_left_out_are_named():
    x, clinical = study()
    clinical["time"] = clinical["time"].astype(float)
    clinical["time"][["P7", "P9"]] = [np.nan, -3]
    scan = cox_scan(x, **clinical)
    assert (scan.table.n == 38).all()
    assert "P9" in scan.notes[0] and "P7" in scan.notes[1]


def test_bad_input_is_refused():
    x, clinical = study()
    for change, message in [
        ({"x": x.T}, "transposed"),
        ({"event": clinical["event"] * 0}, "No patient has an event"),
        ({"event": clinical["event"] + 5}, "event"),
        ({"time": x}, "one column"),
        ({"covariates": study(features=30)[0]}, "fewer terms"),
        ({"ties": "exact"}, "efron"),
    ]:
        with pytest.raises(ro.InputError, match=message):
            cox_scan(**{"x": x} | clinical | change)
