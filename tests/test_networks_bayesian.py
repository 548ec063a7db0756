from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rare_omics as ro
from rare_omics.networks import bayesian_network
from rare_omics.networks._bayesian.dag_search import Scorer, identifiable, search

LEVELS = np.array([0, 3, 0, 2, 4, 0])


def mixed(seed, n=80):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, 6)).cumsum(axis=1)
    for node in np.flatnonzero(LEVELS):
        values[:, node] = pd.qcut(values[:, node], LEVELS[node], labels=False)
    return values


def slow_bic(values, node, parents):
    table, n = pd.DataFrame(values), len(values)
    if LEVELS[node]:
        given = table.assign(everyone=0).groupby([*parents, "everyone"])[node]
        shares = table.groupby([*parents, node])[node].transform("size")
        fit = np.log(shares / given.transform("size")).sum()
        return fit - np.log(n) / 2 * LEVELS[parents].prod() * (LEVELS[node] - 1)
    design = [np.ones(n)]
    for parent in parents:
        levels = [table[parent] == level for level in range(1, LEVELS[parent])]
        design += levels or [table[parent]]
    squares = np.linalg.lstsq(np.column_stack(design), table[node])[1][0]
    fit = -n / 2 * (np.log(2 * np.pi * squares / n) + 1)
    return fit - np.log(n) / 2 * (len(design) + 1)


@given(st.integers(0, 1000), st.integers(0, 5), st.sets(st.integers(0, 5)))
def test_scores_and_gains_equal_a_direct_fit(seed, node, parents):
    values = mixed(seed)
    possible = {i for i in range(6) if i != node and (LEVELS[i] or not LEVELS[node])}
    parents &= possible
    score, gains = Scorer(values, LEVELS).family(node, np.isin(range(6), list(parents)))
    assert score == pytest.approx(slow_bic(values, node, list(parents)))
    for other in possible:
        switched = slow_bic(values, node, list(parents ^ {other}))
        assert score + gains[other] == pytest.approx(switched)


def orientations(joined):
    """Every graph without a cycle on these undirected edges."""
    for order in permutations(range(len(joined))):
        yield joined & np.less.outer(order, order)


def colliders(graph):
    return {
        (a, node, b)
        for node in range(len(graph))
        for a, b in combinations(np.flatnonzero(graph[:, node]), 2)
        if not (graph[a, b] or graph[b, a])
    }


def test_directions_are_those_that_all_equivalent_graphs_share():
    rng = np.random.default_rng(0)
    for _ in range(150):
        order = rng.permutation(5)
        graph = np.triu(rng.random((5, 5)) < 0.7, 1)[order][:, order]
        known, marks = graph & (rng.random((5, 5)) < 0.25), colliders(graph)
        same = [
            each
            for each in orientations(graph | graph.T)
            if each[known].all() and colliders(each) == marks
        ]
        assert (identifiable(graph, known) == np.all(same, axis=0)).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_the_best_small_graph(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(60, 4)) @ np.triu(rng.normal(size=(4, 4)))
    scorer, others = Scorer(values, np.zeros(4, dtype=int)), ~np.eye(4, dtype=bool)
    subsets = (np.arange(16)[:, None] >> np.arange(4) & 1).astype(bool)
    best = max(
        sum(
            max(scorer.family(node, each & earlier)[0] for each in subsets)
            for node, earlier in enumerate(full.T)
        )
        for full in orientations(others)
    )
    graph = search(scorer, others, np.zeros((4, 4), dtype=bool), 3, patience=116)
    assert scorer.total(graph) == pytest.approx(best)


@given(st.integers(0, 1000))
def test_constraints_hold_and_there_is_no_cycle(seed):
    x = pd.DataFrame(np.random.default_rng(seed).normal(size=(40, 7)).cumsum(axis=1))
    model = bayesian_network(
        x,
        tiers=[[5, 6], [0, 1]],
        forbidden=[(2, 3), (3, 2)],
        required=[(4, 0)],
        gamma=0,
        max_parents=2,
        rounds=0,
    )
    graph = nx.DiGraph(zip(model.table.source, model.table.target, strict=True))
    assert nx.is_directed_acyclic_graph(graph) and graph.has_edge(4, 0)
    assert max(dict(graph.in_degree).values()) <= 2
    banned = {(2, 3), (3, 2), (0, 4), (0, 5), (0, 6), (1, 5), (1, 6)}
    assert not banned & set(model.to_networkx().edges)


def test_words_are_categories_and_gaps_are_named():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.choice(["gain", "loss", "none"], (300, 2)), columns=["a", "b"])
    x["hit"] = ((x.a == "loss") | (x.b == "loss")) ^ (rng.random(300) < 0.05)
    x["rna"] = 2 * x.hit + rng.normal(size=300)
    x["same"] = 1
    x.loc[17, "rna"] = np.nan
    one, two = (bayesian_network(x, rounds=20, n_jobs=jobs) for jobs in (1, 2))
    assert set(one.to_networkx().edges) == {("a", "hit"), ("b", "hit"), ("hit", "rna")}
    assert one.table.equals(two.table) and one.table.confidence.min() > 0.9
    assert one.confidence.loc["a", "b"] < 0.3 and "17" in one.notes[0]


def test_the_type_of_a_variable_makes_no_arrow():
    x = pd.DataFrame({"rna": np.random.default_rng(0).normal(size=60)})
    model = bayesian_network(x.assign(high=x.rna > 0), rounds=0)
    assert model.table.directed.tolist() == [False]


def test_noise_gives_far_fewer_edges_than_under_the_plain_bic():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 40)))
    assert len(bayesian_network(x, rounds=0).table) <= 3
    assert len(bayesian_network(x, gamma=0, rounds=0).table) > 25


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"required": [(0, 2), (2, 0)]}, "cycle"),
        ({"required": [(0, 2)], "tiers": [[2], [0]]}, "against the tiers"),
        ({"required": [(0, 3)]}, "continuous parent"),
        ({"forbidden": [(0, "TP53")]}, "TP53"),
        ({"forbidden": (0, 2)}, "pairs"),
        ({"tiers": [[0], [0, 2]]}, "two tiers"),
        ({"discrete": True}, "over 10 levels"),
    ],
)
def test_bad_constraints_are_refused(settings, message):
    with pytest.raises(ro.InputError, match=message):
        bayesian_network(pd.DataFrame(mixed(0)), **settings)


def test_collinear_columns_give_one_graph_in_any_units():
    x = pd.DataFrame(np.random.default_rng(2).normal(size=(200, 30)))
    x[30], x[31], x[33], x[34] = x[0] + x[1], x[0], -x[0], x[0] - x[1]
    x[32] = 2 * x[2] - x[3] + x[30]
    fit = ro.networks.bayesian_network(x, rounds=20)
    assert "determine one another exactly" in fit.notes[-1]
    other = ro.networks.bayesian_network(7.1 * x + 1, rounds=20)
    columns = ["source", "target", "directed", "confidence"]
    assert {*map(tuple, fit.table[columns].values)} == {
        *map(tuple, other.table[columns].values)
    }
