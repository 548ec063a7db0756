import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from sklearn.metrics import adjusted_rand_score

import rare_omics as ro
from rare_omics.simulate import Layer
from rare_omics.subtypes import inmf, intnmf, jnmf, snf
from rare_omics.subtypes._nmf import solver as nmf_solver
from rare_omics.subtypes._nmf.solver import Factors, Matrix, descend, factorise

METHODS = [intnmf, jnmf, inmf, snf]


@pytest.fixture(scope="module")
def planted():
    return ro.simulate.cohort(n=75, missing=0.3, batches=2, effect=1.3)


def random_layers(rng):
    return [
        Matrix(np.arange(24), rng.random((24, 12)) ** 3),
        Matrix(np.arange(6, 30), rng.random((24, 9)) ** 3),
    ]


@given(st.integers(0, 1000), st.integers(1, 5))
def test_coordinate_descent_solves_non_negative_least_squares(seed, k):
    rng = np.random.default_rng(seed)
    design, target = rng.normal(size=(30, k)), rng.normal(size=(30, 4))
    found = np.zeros((1, k, 4))
    descend(found, (design.T @ design)[None, ..., None], (design.T @ target)[None], 80)
    assert np.allclose(found[0].T, [nnls(design, each)[0] for each in target.T])


@pytest.mark.parametrize("penalty", [0.3, 4.0])
def test_inmf_reaches_a_stationary_point_of_its_objective(penalty):
    rng = np.random.default_rng(1)
    layers = random_layers(rng)
    fit = factorise(layers, 3, rng, starts=3, penalty=penalty, tolerance=1e-14)
    objective, shared, pairs = 0, np.zeros((30, 3)), []
    for (rows, x), v, h in zip(layers, fit.specific, fit.loadings, strict=True):
        scores = fit.shared[rows] + v
        error, own = scores @ h - x, v @ h
        objective += (error**2).sum() + penalty * (own**2).sum()
        shared[rows] += error @ h.T
        pairs.append((v, (error + penalty * own) @ h.T))
        pairs.append((h, scores.T @ error + penalty * v.T @ own))
    assert np.isclose(fit.objective, objective)
    for values, gradient in [*pairs, (fit.shared, shared)]:
        assert values.min() >= 0 and np.abs(np.minimum(values, gradient)).max() < 1e-4


def test_held_out_patients_do_not_inform_the_loadings():
    layers, fitted = random_layers(np.random.default_rng(0)), np.arange(30)[None] > 4
    changed = [Matrix(layers[0].rows, layers[0].values.copy()), layers[1]]
    changed[0].values[:5] *= 3
    first, second = (
        Factors.random(each, 2, fitted, np.random.default_rng(0), 1.0).run(8)
        for each in (layers, changed)
    )
    assert np.allclose(first.loadings[0], second.loadings[0])
    assert not np.allclose(first.shared[..., :5], second.shared[..., :5])


@pytest.mark.parametrize("name", ["acc", "gbm"])
def test_the_objective_is_no_worse_than_that_of_the_r_package(shared, name):
    folder, layers = shared / "expected/icluster/inputs" / name, []
    for path in sorted(folder.glob("*.tsv.gz")):
        values = pd.read_csv(path, sep="\t", index_col=0).to_numpy(float)
        values = values - min(values.min(), 0)
        layers.append(Matrix(np.arange(len(values)), values / values.max()))
    recorded = pd.read_csv(shared / f"expected/intnmf/{name}_objective.tsv", sep="\t")
    fit = factorise(layers, 3, np.random.default_rng(0))
    assert fit.objective**0.5 <= recorded["sqrt_F"].min()


@pytest.mark.parametrize("method", METHODS)
def test_subtypes_are_found_and_assigned(planted, method, tmp_path):
    fit = method(planted.cohort)
    assert (fit.k, fit.verdict) == (3, "supported")
    assert adjusted_rand_score(planted.labels, fit.labels) > 0.85
    assert fit.details.labels.equals(fit.labels)
    assert method(planted.cohort, 3).labels.equals(fit.labels)
    fit.save(tmp_path / "model.npz")
    predicted = ro.subtypes.load(tmp_path / "model.npz").predict(planted.cohort)
    assert (predicted == fit.labels).mean() > 0.9
    assert fit.details.plot().images and fit.details.plot_criterion().lines


@pytest.mark.parametrize("method", METHODS)
def test_shuffled_input_gives_the_same_answer(planted, method):
    cohort = planted.cohort
    layers = {
        name: table.sample(frac=1, random_state=0).iloc[:, ::-1]
        for name, table in reversed(cohort.layers.items())
    }
    shuffled = ro.Cohort(layers, cohort.kinds, cohort.clinical, batch=cohort.batch)
    assert (method(shuffled, 3).labels.sort_index() == method(cohort, 3).labels).all()


@pytest.mark.parametrize("method", METHODS)
def test_small_and_patchy_cohorts_label_everyone(method):
    plans = {"a": Layer(features=40), "b": Layer("binary", 3, 1)}
    plans["c"] = Layer("categorical", 10, 5)
    cohort = ro.simulate.cohort(n=16, k=2, layers=plans, effect=2).cohort
    gappy = cohort.layers["a"].mask(np.random.default_rng(0).random((16, 40)) < 0.2)
    patchy = {**cohort.layers, "a": gappy, "c": cohort.layers["c"][:8]}
    for layers in (patchy, {"a": cohort.layers["a"].iloc[:, :1]}):
        fit = method(ro.Cohort(layers), 4)
        assert len(fit.labels) == 16 and np.isfinite(fit.probabilities).all(axis=None)


def test_the_largest_module_cannot_name_fewer_groups(planted):
    with pytest.raises(ro.InputError, match="each module is a group"):
        jnmf(planted.cohort, 3, modules=6, assign="largest")


def test_a_layers_weight_multiplies_its_squared_error(planted, monkeypatch):
    rna = planted.cohort.layers["rna"]
    other = planted.cohort.layers["methylation"]
    settings = {"k": 3, "focus": False}
    weighted = intnmf(ro.Cohort({"a": rna, "b": other}), weights={"a": 3}, **settings)
    # Copies of a layer would otherwise be left out.
    monkeypatch.setattr("rare_omics.data.independence._is_copy", lambda *_: False)
    repeated = intnmf(ro.Cohort(dict.fromkeys("acd", rna) | {"b": other}), **settings)
    objectives = [each.details.table["objective"][3] for each in (weighted, repeated)]
    assert np.isclose(*objectives, rtol=1e-4)


def test_the_textbook_settings_label_by_the_largest_component(planted):
    fit = intnmf(planted.cohort, 3, scaling="range", focus=False, assign="largest")
    scores = fit.details.scores
    assert adjusted_rand_score(scores.idxmax(axis=1), fit.labels) == 1
    assert np.allclose(np.linalg.norm(scores, axis=0), 1, atol=1e-5)


def test_the_prediction_index_chooses_k_whatever_the_workers(planted):
    settings = {"choose_by": "cpi", "repeats": 2, "max_k": 4}
    fit = intnmf(planted.cohort, **settings)
    assert fit.k == fit.details.table["cpi"].idxmax() == fit.details.consensus.k == 3
    assert fit.stability.between(0, 1).all() and fit.stability.mean() > 0.85
    parallel = intnmf(planted.cohort, n_jobs=2, **settings)
    pd.testing.assert_frame_equal(fit.details.table, parallel.details.table)


def test_modules_have_the_side_that_their_patients_show():
    cohort = ro.simulate.cohort(n=60, layers={"a": Layer(), "b": Layer()}).cohort
    details = jnmf(cohort, 3, modules=4).details
    assert details.members.shape == (60, 4) and len(details.modules) > 20
    for module, layer, feature, side in details.modules.iloc[:, :4].to_numpy():
        values, inside = cohort.layers[layer][feature], details.members[module]
        assert (values[inside].mean() > values[~inside].mean()) == (side == "high")


def test_a_high_penalty_turns_inmf_into_joint_nmf(planted):
    joint = jnmf(planted.cohort, 3).details
    low, high = (inmf(planted.cohort, 3, penalty=each).details for each in (0.2, 1e5))
    assert np.allclose(joint.scores, high.scores, atol=2e-3) and not joint.specific
    assert high.explained["specific"].max() < 1e-3 < low.explained["specific"].min()


def test_a_fit_that_is_cut_short_says_so(planted, monkeypatch):
    monkeypatch.setattr(nmf_solver, "MAX_ROUNDS", 5)
    with pytest.warns(ro.ConvergenceWarning):
        fit = intnmf(planted.cohort, 3)
    assert "had not converged" in " ".join(fit.notes)


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        (intnmf, {"weights": {"RNA": 2}}, "'RNA' is not known"),
        (intnmf, {"weights": [1, 2, 3]}, "weights by layer"),
        (snf, {"weights": {"rna": 0}}, "weight of layer rna"),
        (intnmf, {"scaling": "max"}, "scaling"),
        (intnmf, {"choose_by": "cpi", "repeats": 0}, "repeats"),
        (jnmf, {"modules": 1}, "modules"),
        (inmf, {"penalty": -1}, "penalty"),
        (snf, {"neighbours": 75}, "neighbours"),
        (snf, {"mu": 0}, "mu"),
    ],
)
def test_bad_settings_are_named(planted, method, settings, message):
    with pytest.raises(ro.InputError, match=message):
        method(planted.cohort, 3, **settings)
