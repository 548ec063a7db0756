import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import rare_omics as ro
from rare_omics.simulate import Layer
from rare_omics.subtypes._snf.fusion import Network, affinity, fuse_networks


def network(rows, values, neighbours):
    squares = cdist(values, values, "sqeuclidean")
    return Network(rows, affinity(squares, neighbours), neighbours)


@given(st.integers(0, 1000), st.sampled_from([0, 1, 5]))
def test_fusion_follows_a_reordering_of_patients_who_lack_layers(seed, rounds):
    rng = np.random.default_rng(seed)
    spans = (np.arange(14), np.arange(8, 24), np.arange(4, 12))
    networks = [network(rows, rng.normal(size=(len(rows), 4)), 3) for rows in spans]
    order = rng.permutation(24)
    moved = [each._replace(rows=order[each.rows]) for each in networks]
    fused = fuse_networks(networks, rounds)
    assert fused.min() >= 0 and np.allclose(fused, fused.T)
    assert np.allclose(fuse_networks(moved, rounds)[np.ix_(order, order)], fused)


def test_identical_patients_are_fused_without_overflow():
    values = np.repeat(np.eye(3, dtype=np.float32), [20, 5, 5], axis=0)
    fused = fuse_networks([network(np.arange(30), values, 4)] * 2)
    assert np.isfinite(fused).all() and np.allclose(fused[0, 1:20], fused[0, 1])


@pytest.mark.parametrize("rounds", [20, 0])
def test_groups_do_not_follow_the_layers_that_patients_have(rounds):
    plans = {"a": Layer(), "b": Layer()}
    cohort, truth, _ = ro.simulate.cohort(n=120, layers=plans, effect=1.5)
    layers = {"a": cohort.layers["a"][:75], "b": cohort.layers["b"][45:]}
    labels = ro.subtypes.snf(ro.Cohort(layers), 3, rounds=rounds).labels
    assert adjusted_rand_score(truth, labels) > 0.85


def test_a_layer_of_noise_gets_the_least_weight():
    plans = {"a": Layer(), "b": Layer(), "noise": Layer(drivers=0)}
    cohort = ro.simulate.cohort(n=80, layers=plans, nuisance=0).cohort
    layers = ro.subtypes.snf(cohort, 3).details.layers
    assert layers["weight"].idxmin() == layers["agreement"].idxmin() == "noise"
    equal = ro.subtypes.snf(cohort, 3, focus=False, weights={"a": 2}).details.layers
    expected = pd.Series({"a": 0.5, "b": 0.25, "noise": 0.25}, name="weight")
    pd.testing.assert_series_equal(equal["weight"], expected)
