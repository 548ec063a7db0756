import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import silhouette_score

import rare_omics as ro
from rare_omics.subtypes import cluster_of_clusters, coca, consensus, consensus_cluster
from rare_omics.subtypes._coca.cluster_of_clusters import silhouette
from rare_omics.subtypes._consensus import consensus_matrix as engine
from rare_omics.subtypes._consensus.clusterers import Recipe, cluster_draws, kmedoids
from rare_omics.subtypes._inputs.distances import METRICS, distance_matrix

SEEDS = st.integers(0, 10**6)


@pytest.fixture(scope="module")
def read(reference):
    return lambda name: pd.read_csv(reference / name, sep="\t", index_col=0)


@pytest.fixture(scope="module")
def acc(read):
    names = ("expression", "copy_number", "mirna")
    joined = np.hstack([read(f"subtypes/{name}.tsv.gz") for name in names])
    return joined - joined.mean(axis=0)


@pytest.fixture(scope="module")
def patchy():
    return ro.simulate.cohort(n=72, effect=1.5, missing=0.25, batches=2)


def blobs(n=45, seed=0):
    truth = np.arange(n) % 3
    points = np.random.default_rng(seed).normal(size=(n, 12))
    return pd.DataFrame(points + 4 * np.eye(3).repeat(4, axis=1)[truth]), truth


def test_agrees_with_consensus_cluster_plus(read, acc):
    draws = np.array(
        [
            np.flatnonzero(each)
            for each in read("consensus/acc_subsets.tsv.gz").to_numpy().T
        ]
    )
    recipe, sizes = Recipe("hierarchical", "pearson"), range(2, 7)
    rounds = cluster_draws(recipe.space(acc), draws, sizes, recipe, None)
    found = ro.subtypes.Consensus.of(
        dict(zip(sizes, rounds, strict=True)), pd.RangeIndex(75)
    )
    assert (
        np.abs(
            found.matrix(3).to_numpy()
            - read("consensus/acc_consensus_k3.tsv.gz").to_numpy()
        ).max()
        < 1e-10
    )
    assert (
        np.abs(found.table["pac"] - read("consensus/acc_pac.tsv")["PAC"]).max() < 1e-10
    )
    expected = read("consensus/acc_labels_by_k.tsv")
    assert all(ari(found.labels[k], expected[f"k{k}"]) == 1 for k in sizes)


def test_kmedoids_agrees_with_pam(read, acc):
    found = kmedoids(distance_matrix(acc), range(2, 7))
    for labels, expected in zip(
        found, read("consensus/acc_pam.tsv").to_numpy().T, strict=True
    ):
        assert ari(labels, expected) == 1


def test_agrees_with_coca(read):
    found = cluster_of_clusters(read("consensus/acc_coca_layer_labels.tsv"), 3)
    assert ari(found.labels[3], read("consensus/acc_labels.tsv")["COCA_run1"]) == 1


@given(SEEDS)
def test_engine_against_counting(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(-1, 3, size=(30, 9))
    both = (labels[:, :, None] >= 0) & (labels[:, None] >= 0)
    expected = (both & (labels[:, :, None] == labels[:, None])).sum(0) / both.sum(0)
    matrix = engine.consensus_matrix(labels, float)
    assert np.allclose(matrix, expected, atol=1e-12)
    pairs = squareform(expected, checks=False)
    tree = hierarchy.average(1 - pairs)
    assert np.isclose(
        engine.cophenetic_correlation(matrix), hierarchy.cophenet(tree, 1 - pairs)[0]
    )
    assert np.isclose(engine.dispersion(matrix), np.mean((2 * pairs - 1) ** 2))


def test_matrix_in_several_blocks():
    labels = np.random.default_rng(0).integers(0, 2, size=(4, 2500))
    expected = (labels[:, :, None] == labels[:, None]).mean(axis=0, dtype=np.float32)
    assert np.array_equal(engine.consensus_matrix(labels), expected)


def test_a_pair_never_drawn_together_is_average():
    matrix = engine.consensus_matrix(np.array([[0, 0, 1, -1], [-1, 0, 1, 1]]))
    assert matrix[0, 3] == pytest.approx(1 / 3)


@given(SEEDS, st.integers(2, 12), st.sampled_from(engine.LINKAGES))
def test_cut_gives_k_clusters_despite_ties(seed, k, linkage):
    points = np.random.default_rng(seed).integers(0, 3, size=(12, 2))
    tree = engine.grow_tree(pdist(points), linkage)
    groups = {each: [each] for each in range(12)}
    for step, (a, b) in enumerate(tree[: 12 - k, :2].astype(int)):
        groups[12 + step] = groups.pop(a) + groups.pop(b)
    labels = engine.cut_trees(tree[None], k)[0]
    assert sorted(map(sorted, groups.values())) == sorted(
        np.flatnonzero(labels == each).tolist() for each in range(k)
    )


@given(SEEDS, st.sampled_from(METRICS), st.booleans())
def test_distances_pair_by_pair(seed, metric, gaps):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(6, 30))
    values = (values > 0).astype(float) if metric == "jaccard" else values + 1000
    if gaps and metric != "spearman":
        values[rng.random(values.shape) < 0.2] = np.nan
    found = distance_matrix(values, metric)
    for a, b in zip(*np.triu_indices(6, 1), strict=True):
        pair = pd.DataFrame(values[[a, b]].T).dropna()
        pair = pair.rank() if metric == "spearman" else pair
        names = {"manhattan": "cityblock", "maximum": "chebyshev"}
        name = "correlation" if metric in ("pearson", "spearman") else metric
        power = {"euclidean": 0.5, "manhattan": 1, "canberra": 1}.get(metric, 0)
        expected = pdist(pair.T, names.get(name, name))[0] * (30 / len(pair)) ** power
        assert found[a, b] == pytest.approx(expected, rel=1e-9) == found[b, a]


def test_silhouette_agrees_with_scikit_learn():
    table, truth = blobs()
    found = silhouette(distance_matrix(table.to_numpy()), truth)
    assert found == pytest.approx(silhouette_score(table, truth))


@pytest.mark.parametrize("clusterer", ["kmeans", "hierarchical", "kmedoids"])
@pytest.mark.parametrize("options", [{}, {"metric": "spearman", "feature_share": 0.8}])
def test_each_clusterer_finds_k_despite_gaps(clusterer, options):
    table, truth = blobs()
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.04)
    found = consensus_cluster(
        table, clusterer=clusterer, rounds=25, nulls=3, max_k=3, **options
    )
    assert found.k == 3 and ari(truth, found.labels[3]) == 1


def test_jaccard_has_a_null_of_its_own_kind():
    table, truth = blobs()
    found = consensus_cluster(
        table > 1.8, metric="jaccard", clusterer="hierarchical", rounds=25, max_k=3
    )
    assert found.k == 3 and ari(truth, found.labels[3]) > 0.9
    noise = pd.DataFrame(np.random.default_rng(0).random((45, 30)) < 0.3)
    found = consensus_cluster(
        noise, metric="jaccard", clusterer="hierarchical", rounds=25, max_k=3
    )
    assert found.table["score"].abs().max() < 0.3


def test_order_and_threads_change_nothing():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 10)))
    options = dict(rounds=20, nulls=2, max_k=3, feature_share=0.7)
    first = consensus_cluster(table, **options)
    again = consensus_cluster(table.iloc[::-1, ::-1], n_jobs=2, **options)
    assert first.labels.equals(again.labels) and first.table.equals(again.table)


def test_identical_patients_are_never_split():
    found = consensus_cluster(pd.DataFrame({"a": [0, 1] * 10}), k=4)
    assert found.k == 2 and "distinct" in found.notes[0]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"k": 1}, "k must be"),
        ({"k": 40}, "k must be"),
        ({"clusterer": "pam"}, "kmedoids"),
        ({"patient_share": 80}, "from 0.3 to 1"),
        ({"rounds": 10**9}, "rounds"),
        ({"table": blobs()[0].reindex(range(46))}, "no value for 45"),
        ({"table": blobs()[0] * 0}, "same values"),
        ({"table": blobs()[0].head(3)}, "Too few"),
    ],
)
def test_bad_tables_and_settings(options, message):
    with pytest.raises(ro.InputError, match=message):
        consensus_cluster(**{"table": blobs()[0]} | options)


@pytest.mark.parametrize("method", [consensus, coca, ro.subtypes.isubgen])
def test_cohort_with_gaps_and_batches(method, patchy, tmp_path):
    cohort, truth, _ = patchy
    fit = method(cohort, 3, rounds=50)
    assert ari(truth, fit.labels) > 0.8 and fit.stability.between(0, 1.001).all()
    assert getattr(fit.details, "consensus", fit.details).labels[3].equals(fit.labels)
    fit.save(tmp_path / "model.npz")
    assert (
        ro.subtypes.load(tmp_path / "model.npz").predict(cohort) == fit.labels
    ).mean() > 0.9


@pytest.mark.parametrize("method", [consensus, coca, ro.subtypes.isubgen])
def test_noise_has_no_subtypes(method):
    fit = method(ro.simulate.cohort(30, 1, nuisance=0).cohort, rounds=20)
    assert fit.k == 1 and fit.best_split.k == 2


def test_labels_as_typed():
    truth = pd.Series(np.arange(30) % 3, [f"P{i:02}" for i in range(30)])
    clean = pd.DataFrame({"a": truth.map("c{}".format), "b": truth.iloc[5:] // 2})
    typed = pd.DataFrame({"b": truth // 2, "a": clean["a"], "c": "same"}).astype(object)
    typed.iloc[:5, 0], typed.iloc[::2, 1] = "NA", clean["a"][::2].str.upper() + " "
    typed.loc["P99"] = None
    first, again = cluster_of_clusters(clean), cluster_of_clusters(typed.iloc[::-1])
    assert first.k == 3 and ari(truth, first.labels[3]) == 1
    assert first.labels.equals(again.labels)
    assert "Layer c" in again.notes[0] and "P99" in again.notes[1]
    with pytest.raises(ro.InputError, match="IDs belong in the index"):
        cluster_of_clusters(clean.reset_index())


def test_weights_decide_between_layers():
    labels = pd.DataFrame({"a": np.arange(40) % 2, 7: np.arange(40) // 20})
    for layer in labels:
        found = cluster_of_clusters(labels, 2, weights={layer: 3})
        assert ari(found.labels[2], labels[layer]) == 1


def test_own_labels_keep_every_patient(patchy):
    cohort, truth, _ = patchy
    own = pd.concat([truth.iloc[2:], pd.Series({"stranger": 1})])
    fit = coca(cohort, 3, labels={"pathology": own})
    assert ari(truth.iloc[2:], fit.labels.iloc[2:]) == 1
    assert (fit.stability.iloc[:2] == 0).all() and fit.probabilities.iloc[
        0
    ].max() < 0.34
    assert "stranger" in fit.notes[0] and any("a guess" in note for note in fit.notes)
    with pytest.raises(ro.InputError, match="share no IDs"):
        coca(cohort, 3, labels=own.reset_index(drop=True).to_frame())


def test_clusters_per_layer_can_be_set(patchy):
    found = coca(patchy.cohort, 3, layer_k=4, rounds=20).details
    assert found.layer_labels.nunique().to_list() == [4, 4, 4]
