import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, pearsonr

import rare_omics as ro
from rare_omics import networks
from rare_omics.core import memory
from rare_omics.networks._correlation.pairs import correlation_p
from rare_omics.networks._correlation.profiles import all_profiles
from rare_omics.networks._graphical.shrinkage import shrinkage_intensity

METHODS = [networks.relevance, networks.ggm, networks.glasso]


@pytest.fixture(scope="module")
def acc():
    return np.log2(ro.datasets.acc().layers["rna"].iloc[:, :120] + 1).round(6)


def chain(seed, n=60, count=40, r=0.7):
    values = np.random.default_rng(seed).normal(size=(n, count))
    for gene in range(1, count):
        values[:, gene] = r * values[:, gene - 1] + (1 - r**2) ** 0.5 * values[:, gene]
    return pd.DataFrame(values)


def test_shrinkage_agrees_with_corpcor_and_genenet(reference, acc):
    folder = reference / "networks"
    expected = json.loads((folder / "shrinkage.json").read_text())
    edges = pd.read_csv(folder / "genenet_edges.csv.gz", index_col=[0, 1])
    for x, name in ((acc, "lambda"), (acc[:10], "lambda_first10_patients")):
        found = shrinkage_intensity(all_profiles(x).scores())
        assert found == pytest.approx(expected[name], abs=1e-12)
    partial = networks.partial_correlations(acc).stack()[edges.index]
    np.testing.assert_allclose(partial, edges.pcor, atol=1e-10)
    p = correlation_p(partial, expected["fdrtool"]["kappa"] - 1)
    np.testing.assert_allclose(p, edges.p, atol=1e-10)

    model = networks.ggm(acc, 1, test="empirical", correlation="pearson")
    ours = model.table.set_index(["source", "target"])
    ours = ours.loc[[tuple(sorted(pair)) for pair in edges.index]]
    assert len(model.table) == 7140
    np.testing.assert_allclose(ours.estimate, edges.pcor, atol=1e-10)
    np.testing.assert_allclose(ours.p, edges.p, atol=0.02)
    # Both local rates are step functions, whose steps fall at slightly other places.
    assert np.abs(1 - ours.local_fdr.to_numpy() - edges.prob).quantile(0.95) < 0.05
    assert ((ours.local_fdr.to_numpy() < 0.2) != (edges.prob > 0.8)).sum() <= 2


def test_the_lasso_agrees_with_r(reference, acc):
    expected = pd.read_csv(reference / "networks" / "glasso.csv.gz")
    for (rho, diagonal), entries in expected.groupby(["rho", "penalize_diagonal"]):
        options = {"penalise_diagonal": diagonal, "correlation": "pearson"}
        model = networks.glasso(acc.iloc[:, :40], rho, tolerance=1e-10, **options)
        default = networks.glasso(acc.iloc[:, :40], rho, **options)
        np.testing.assert_allclose(default.precision, model.precision, atol=1e-4)
        ours = model.precision.stack()[pd.MultiIndex.from_frame(entries.iloc[:, 2:4])]
        np.testing.assert_allclose(ours, entries.precision, atol=1e-8)
        assert len(model.table) == len(entries) - 40


@given(st.integers(0, 1000), st.sampled_from([0.01, 0.2, 1]), st.floats(0, 0.8))
def test_relevance_equals_the_full_table(seed, fdr, threshold):
    x = chain(seed, n=20, count=270, r=0.8)
    source, target = np.triu_indices(270, 1)
    r = x.corr().to_numpy()[source, target]
    q = false_discovery_control(correlation_p(r, 18))
    keep = (q <= fdr) & (np.abs(r) >= threshold)
    edges = networks.relevance(x, "pearson", fdr=fdr, threshold=threshold).table
    edges = edges.sort_values(["source", "target"])
    np.testing.assert_allclose(edges.estimate, r[keep], atol=1e-12)
    np.testing.assert_allclose(edges.q, q[keep], rtol=0.01)


def test_relevance_uses_the_patients_that_a_pair_shares():
    x = chain(0, count=6)
    x = x.mask(np.random.default_rng(1).random(x.shape) < 0.3)
    for edge in networks.relevance(x, "pearson", fdr=1).table.itertuples():
        both = x[[edge.source, edge.target]].dropna().to_numpy()
        assert np.allclose([edge.estimate, edge.p], pearsonr(*both.T), atol=1e-12)


@pytest.mark.parametrize(
    ("method", "most"),
    [(networks.relevance, 0.2), (networks.ggm, 0.2), (networks.glasso, 2.5)],
)
def test_skewed_noise_with_shared_gaps_gives_few_edges(method, most):
    edges = []
    for seed in range(40):
        x = np.exp(chain(seed, n=40, r=0))
        x.iloc[:15, :20] = np.nan
        edges.append(len(method(x).table))
    assert np.mean(edges) <= most


def test_direct_edges_are_found_at_the_stated_error_rate():
    edges = pd.concat(networks.ggm(chain(seed)).table for seed in range(10))
    direct = edges.target - edges.source == 1
    assert direct.mean() > 0.95 and direct.sum() > 0.8 * 390
    assert edges.q.max() <= 0.05


@pytest.mark.parametrize("penalty", ["ebic", "stability"])
def test_the_lasso_finds_a_chain(penalty):
    edges = networks.glasso(chain(0), penalty, n_jobs=2).table
    direct = edges.target - edges.source == 1
    assert direct.sum() >= 35 and direct.mean() > (0.5 if penalty == "ebic" else 0.4)


@pytest.mark.parametrize("method", METHODS)
def test_order_units_and_twins_do_not_break_it(method):
    x = chain(1, n=30).add_prefix("g")
    shuffled = x.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)
    pd.testing.assert_frame_equal(method(x).table, method(shuffled * 7 + 3).table)
    assert {"g0", "twin"} == set(method(x.assign(twin=x.g0)).table.iloc[0, :2])
    assert len(method(x[["g0", "g1"]]).table) == 1


@pytest.mark.parametrize("method", [*METHODS, networks.wgcna])
def test_bad_tables_are_refused(method):
    x = chain(0)
    for bad, message in (
        (x[:5], "at least 8 patients"),
        (x * 0, "at least 2 features"),
        (x.to_numpy(), "DataFrame"),
        (x.assign(sex="male"), "has text"),
        (x.replace(x.iloc[0, 0], np.inf), "infinite"),
        (ro.datasets.acc(), "layer="),
    ):
        with pytest.raises(ro.InputError, match=message):
            method(bad)


def test_what_cannot_fit_is_refused_with_its_size(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**8)
    wide = chain(0, n=10, count=5000)
    for job in (
        networks.wgcna,
        networks.partial_correlations,
        networks.correlations,
        networks.glasso,
        lambda x: networks.relevance(x, threshold=0.1),
    ):
        with pytest.raises(ro.InputError, match=r"would need \d\.\d GB"):
            job(wide)


@pytest.mark.parametrize("method", [*METHODS, networks.bayesian_network])
def test_odd_names_survive_export_and_plots(method, tmp_path):
    names = ['<b>&"', "$\\frac$", "naïve, x", 7]
    network = method(chain(0, count=4).set_axis(names, axis=1))
    network.plot().figure.canvas.draw()
    assert "<b>" not in network._repr_html_()
    network.to_cytoscape(tmp_path / "a.graphml")
    network.to_cytoscape(tmp_path / "a.CYJS")
    for graph in (
        nx.read_graphml(tmp_path / "a.graphml"),
        nx.cytoscape_graph(json.loads((tmp_path / "a.CYJS").read_text())),
    ):
        assert set(graph) == set(map(str, names))
        assert graph.to_undirected().number_of_edges() == len(network.table) >= 3
    with pytest.raises(ro.InputError, match="extension"):
        network.to_cytoscape(tmp_path / "a.csv")


def test_modules_export_with_their_labels(tmp_path):
    fit = networks.wgcna(ro.datasets.acc(), layer="mirna")
    fit.to_cytoscape(tmp_path / "modules.cyjs")
    text = (tmp_path / "modules.cyjs").read_text()
    graph = nx.cytoscape_graph(json.loads(text))
    assert "NaN" not in text
    assert nx.get_node_attributes(graph, "module") == fit.modules.to_dict()
    assert all(fit.modules[a] == fit.modules[b] > 0 for a, b in graph.edges)


@pytest.mark.parametrize("network", [ro.networks.relevance, ro.networks.ggm])
def test_shared_zeros_make_no_edges(network):
    rng, found = np.random.default_rng(2), 0
    for _ in range(15):
        x = pd.DataFrame(rng.lognormal(size=(26, 200)) * (rng.random((26, 200)) < 0.33))
        found += not network(x).table.empty
    assert found <= 2
    x[0] = x[1] = np.maximum(np.arange(26) - 14, 0)
    assert len(network(x).table) >= 1
