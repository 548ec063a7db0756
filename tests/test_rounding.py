"""No answer may hang on rounding, or on the signs that a library gives to axes."""

import re
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from calls import PANDAS, assert_same, contents, leaves, other_signs, replaced
from catalogue import catalogue
from hypothesis import given
from hypothesis import strategies as st
from studies import GENES, Study

import rare_omics as ro
from rare_omics.core.components import principal_components


@given(
    st.integers(0, 2**32 - 1),
    st.integers(2, 40),
    st.integers(1, 40),
    st.integers(1, 5),
    st.sampled_from([np.float32, np.float64]),
)
def test_components_are_those_of_the_svd(seed, n, features, rank, dtype):
    rng = np.random.default_rng(seed)
    rank = min(rank, n - 1, features)
    axes = rng.normal(size=(n, rank))
    axes = np.linalg.qr(axes - axes.mean(axis=0)).Q
    loadings = np.linalg.qr(rng.normal(size=(features, rank))).Q
    lengths = np.arange(rank, 0, -1) * 10.0 ** rng.integers(-6, 6)
    table = (axes * lengths @ loadings.T).astype(dtype)
    found = principal_components(table)
    np.testing.assert_allclose(found.squares, lengths**2, rtol=1e-4)
    np.testing.assert_allclose(np.abs(found.axes.T @ axes), np.eye(rank), atol=1e-4)
    with other_signs():
        again = principal_components(table @ table.T, 2, gram=True)
    np.testing.assert_allclose(again.axes, found.axes[:, :2], atol=1e-4)


def test_tied_and_symmetric_components_are_settled():
    marks = np.eye(4)[np.arange(24) % 4] - 0.25
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4))).Q
    for table in (marks, marks[:, :2] - marks[:, 2:]):
        first = principal_components(table).axes
        with other_signs():
            second = principal_components(table @ turn[: table.shape[1]]).axes
        np.testing.assert_allclose(first, second, atol=1e-9)


def test_a_large_table_has_the_same_components_as_a_small_one():
    table = np.random.default_rng(0).exponential(size=(1100, 6)) * np.arange(1, 7)
    large = principal_components(table @ table.T, 3, gram=True)
    np.testing.assert_allclose(large.scores, principal_components(table, 3).scores)
    assert principal_components(0 * table).padded(2).scores.shape == (1100, 2)


def test_principal_components_are_written_once():
    package = Path(ro.__file__).parent
    solving = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if re.search(r"\b(eigh|eigsh|svd|svds|PCA)\(", path.read_text())
    }
    assert solving <= {
        "core/components.py",
        "pathways/_set_tests/combine.py",  # a basis for each of a stack of outcomes
        "subtypes/_nbs/graph.py",  # an eigenvalue of a sparse network
    }, "Use core.components, which fixes signs, ties and the rank."


def with_ties(call, factor):
    """Coarse values, a constant gene and two identical patients, times `factor`."""
    for path, table in list(leaves(call)):
        if isinstance(table, pd.DataFrame) and GENES[0] in table:
            table = table.round() * 1.1
            table.iloc[7] = table.iloc[5]
            table.iloc[:, 1] = 8.0
            call = replaced(call, path, table * factor)
    return call


@pytest.mark.parametrize(
    "name", ["mfa.impute", "padma.patient", "padma.scan", "markers", "transfer", "snf"]
)
def test_ties_are_not_broken_by_rounding(name):
    call = catalogue(Study(0))[name]
    first = contents(with_ties(call, 1).run(), depth=1)
    for part, answer in contents(with_ties(call, 1 + 3e-13).run(), depth=1).items():
        if isinstance(answer, (*PANDAS, Real)):
            assert_same(first[part], answer, part, 1e-4)


def test_the_p_value_does_not_depend_on_signs_when_patients_lack_layers():
    rng = np.random.default_rng(11)
    scores = rng.normal(size=(50, 4))
    rna, protein = (
        pd.DataFrame(rng.normal(scores @ rng.normal(size=(4, 40)))) for _ in range(2)
    )
    cohort = ro.Cohort(
        {"rna": rna.add_prefix("P", 0)[:-8], "protein": protein.add_prefix("P", 0)[12:]}
    )
    first = ro.subtypes.discover(cohort, max_k=3).p_value
    with other_signs():
        assert ro.subtypes.discover(cohort, max_k=3).p_value == first


@pytest.mark.parametrize("features", [1, 2, 9, 10])
def test_few_count_features_keep_their_differences(features):
    """Their total is no library size, however many features without reads follow."""
    rng, high = np.random.default_rng(0), np.arange(30) % 2 == 1
    counts = rng.poisson(np.outer(100 + 300 * high, np.ones(features)))
    table = pd.DataFrame(np.pad(counts, ((0, 0), (0, 12))))
    cohort = ro.Cohort({"panel": table}, {"panel": "counts"})
    first = cohort.normalised("panel")[0]
    change = first[high].mean() - first[~high].mean()
    assert change == pytest.approx(2 if features < 10 else 0, abs=0.15)
    assert ("too few features" in cohort.normaliser("panel").description) == (
        features < 10
    )


def test_a_layer_that_the_batch_explains_is_left_out():
    study = Study(0)
    flat = pd.DataFrame(np.outer(study.batch == "first", [0.5, 2.0]), study.x.index)
    layers = {"rna": study.x, "flat": flat}
    cohort = ro.Cohort(layers, {"flat": "continuous"}, study.clinical, batch="batch")
    assert "flat was left out" in " ".join(ro.subtypes.snf(cohort, 2).notes)
