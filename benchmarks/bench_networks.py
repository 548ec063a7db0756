"""Accuracy and error rates of ro.networks.

A peer that is not installed is skipped. GENENET_RSCRIPT names the R that has GeneNet.
"""

import os

import networkx as nx
import numpy as np
import pandas as pd
from measure import RSCRIPT, run_parts, run_python, run_r, show
from sklearn.metrics import adjusted_rand_score

from rare_omics import networks

GENENET_RSCRIPT = os.environ.get("GENENET_RSCRIPT", RSCRIPT)


def planted_modules(n, sizes, unrelated, rng, loadings=(0.4, 0.9)):
    truth = np.repeat(np.arange(len(sizes) + 1), [unrelated, *sizes])
    weights = rng.uniform(*loadings, len(truth)) * (truth > 0)
    values = rng.normal(size=(n, len(sizes) + 1))[:, truth] * weights
    values += rng.normal(size=values.shape) * np.sqrt(1 - weights**2)
    return pd.DataFrame(values), truth


def structure():
    rng, rows = np.random.default_rng(3), []
    for kind, n in (("continuous", 100), ("continuous", 200), ("discrete", 200)):
        weights = np.triu(rng.random((50, 50)) < 0.06, 1) * rng.uniform(
            0.5, 1, (50, 50)
        )
        weights *= rng.choice([-1, 1], (50, 50))
        x = pd.DataFrame(rng.normal(size=(n, 50)) @ np.linalg.inv(np.eye(50) - weights))
        if kind == "discrete":
            x = x.apply(pd.qcut, q=3, labels=False)
        ours = networks.bayesian_network(
            x, gamma=0, rounds=0, discrete=kind == "discrete", normalise=False
        )
        theirs = run_python("pgmpy", x).get("score", np.nan)
        scores = {"BIC": f"{ours.bic:.1f}", "pgmpy's BIC": f"{theirs:.1f}"}
        rows.append({"nodes": kind, "patients": n} | scores)
    show("Structure learning on 50 nodes", rows)


def precision_matrix(kind, rng):
    """A planted graph of 100 genes."""
    if kind.startswith("random"):  # as GeneNet simulates them
        share = 0.02 if kind == "random 2%" else 0.05
        edges = np.triu(rng.random((100, 100)) < share, 1) * rng.uniform(
            -1, 1, (100, 100)
        )
        edges += edges.T
        return edges + np.diag(np.abs(edges).sum(axis=1) + 1e-4)
    if kind == "scale-free":
        tree = nx.to_numpy_array(nx.barabasi_albert_graph(100, 1, seed=rng))
        root = np.eye(100) - np.triu(tree) * rng.uniform(0.5, 0.9, (100, 100))
        return root @ root.T
    graph, strength = {
        "pairs": (nx.disjoint_union_all([nx.path_graph(2)] * 50), 0.5),
        "weak chain": (nx.path_graph(100), 0.4),
        "strong chain": (nx.path_graph(100), 0.48),
        "hubs": (nx.disjoint_union_all([nx.star_graph(4)] * 20), 0.43),
        "cliques": (nx.disjoint_union_all([nx.complete_graph(4)] * 25), 0.3),
    }[kind]
    return np.eye(100) - strength * nx.to_numpy_array(graph)


def edges():
    rng, rows = np.random.default_rng(4), []
    genenet = """e <- network.test.edges(ggm.estimate.pcor(x), plot=FALSE)
        out <- unlist(e[e$qval <= 0.05, c("node1", "node2")]) - 1"""
    kinds = "random 2%,random 5%,scale-free,hubs,strong chain,weak chain,pairs,cliques"
    for kind in kinds.split(","):
        truths = [precision_matrix(kind, rng) for _ in range(30)]
        tables = [
            pd.DataFrame(
                rng.multivariate_normal(np.zeros(100), np.linalg.inv(each), 60)
            )
            for each in truths
        ]
        found = {
            "ggm": [networks.ggm(x).table.iloc[:, :2].to_numpy().T for x in tables],
            "GeneNet": run_r("GeneNet", genenet, tables, GENENET_RSCRIPT),
        }
        rows.append({"graph": kind})
        for name, ends in found.items():
            if ends:
                real = [
                    truth[tuple(each.astype(int).reshape(2, -1))] != 0
                    for truth, each in zip(truths, ends, strict=True)
                ]
                false = [100 * (~each).sum() / max(len(each), 1) for each in real]
                rows[-1][f"{name} true"] = np.mean([each.sum() for each in real])
                rows[-1][f"{name} FDR %"] = np.mean(false)
                rows[-1][f"{name} se"] = np.std(false) / 30**0.5
    show("Planted graphs: 60 patients, 100 genes, FDR 5%, 30 cohorts each", rows)


def modules():
    rng, rows = np.random.default_rng(5), []
    for n, unrelated, loadings in (
        (60, 400, (0.5, 0.9)),
        (60, 400, (0.3, 0.7)),
        (30, 400, (0.5, 0.9)),
        (60, 0, (0.5, 0.9)),
        (30, 0, (0.4, 0.8)),
    ):
        sizes = [100, 60, 40, 25]
        cohorts = [
            planted_modules(n, sizes, unrelated, rng, loadings) for _ in range(5)
        ]
        tables, truth = [x for x, _ in cohorts], cohorts[0][1]
        found = {
            "defaults": [networks.wgcna(x).modules for x in tables],
            "power 12": [networks.wgcna(x, 12).modules for x in tables],
            "unpruned": [networks.wgcna(x, 12, prune=False).modules for x in tables],
        }
        rows.append({"n": n, "unrelated": unrelated, "loadings": loadings})
        for name, labels in found.items():
            rows[-1][name] = np.mean(
                [adjusted_rand_score(truth, each) for each in labels]
            )
    show("Planted modules: mean adjusted Rand index of 5 cohorts", rows)


if __name__ == "__main__":
    run_parts(structure, edges, modules)
