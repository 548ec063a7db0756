"""Speed, agreement, error rates and memory of network-based stratification.

Run `python benchmarks/bench_nbs.py PART...`; without a part, all but `neighbours`.
"""

import resource
import sys
import time

import numpy as np
import pandas as pd
from measure import ROOT, SHARED, machine_factor, rate, show
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import rare_omics as ro
from rare_omics.core.kmeans import kmeans
from rare_omics.subtypes import nbs, simulate_mutations
from rare_omics.subtypes._nbs.graph import (
    edges_of,
    nearest_neighbours,
    read_graph,
)
from rare_omics.subtypes._nbs.permutation_test import weigh_evidence

# Recorded seconds on OV: pyNBS for 1,000 rounds, and plain NumPy for one.
RECORDED = {"cancer_subnetwork": (8900, 0.83), "humannet90": (69000, 1.7)}
PUBLISHED = [
    ("OV", "cancer_subnetwork", "OV_hofree2013"),
    ("UCEC", "cancer_subnetwork", "UCEC_pynbs_cancer_subnetwork"),
    ("OV", "humannet90", "OV_hofree2013"),
]


def read(name, **options):
    return pd.read_csv(SHARED / "data" / "nbs" / name, sep="\t", **options)


def ari(first, second):
    return adjusted_rand_score(*first.align(second, "inner"))


def hallmark_network(sets=None):
    """STRING among the genes of the first `sets` Hallmark sets."""
    genes = set().union(*list(ro.datasets.gene_sets("hallmark").values())[:sets])
    edges = ro.datasets.network()
    return edges[edges.isin(genes).all(axis=1)]


def published():
    """Whole default calls, with set-up, the test and the controls, given k = 4."""
    if not (SHARED / "data" / "nbs").is_dir():
        return
    for cancer, network, labels in PUBLISHED:
        calls, edges = read(f"{cancer}_mutations.tsv.gz"), read(f"{network}.tsv.gz")
        start = time.process_time()
        fit = nbs(calls, edges, k=4)
        seconds = time.process_time() - start
        survival = read(f"{cancer}_survival.tsv", index_col=0)
        test = ro.survival.logrank(
            survival["overall_survival"], survival["vital_status"], fit.labels
        )
        row = {
            "seconds": seconds,
            "ARI": ari(fit.labels, read(f"{labels}.tsv", index_col=0).iloc[:, 0]),
            "log-rank p": test.p_value,
            "machine factor": machine_factor(),
        }
        if cancer == "OV":  # unscaled: multiply by the machine factor
            peer, plain = RECORDED[network]
            row |= {"x pyNBS": peer / seconds, "x NumPy": 1000 * plain / seconds}
        show(f"{cancer} on {network}", [row])
        print(fit.summary, fit.details.summary, *fit.drivers["feature"][:4], flush=True)


def without_subtypes(kind, graph, n, seed):
    """A cohort without planted pathways."""
    spread = {"even burden": 0, "hypermutators with own rates": 0.4}.get(kind, 1)
    table = simulate_mutations(
        graph,
        n,
        1,
        driver_frequency=0,
        burden=20,
        burden_spread=spread,
        random_state=seed,
    ).mutations.to_numpy(np.float32)
    rng = np.random.default_rng([seed, 1])
    if kind == "drivers, whatever the burden":
        table[:, rng.choice(table.shape[1], 3)] = rng.random((n, 3)) < [0.6, 0.3, 0.15]
    if "own rates" in kind:
        rates = 0.15 * rng.lognormal(0, 1, table.shape[1])
        table[: n // 10] = rng.random((n // 10, len(rates))) < rates
    if kind == "a third with a process of their own":
        other = without_subtypes("varying burden", graph, n, seed + 10**6)
        table[: n // 3] = other[: n // 3].toarray()
    if "exclusive drivers" in kind:
        count = 2 if "two" in kind else 3
        driver = rng.choice(count + 1, (n, 1), p=[0.9 / count] * count + [0.1])
        table[:, rng.choice(table.shape[1], count, False)] = driver == np.arange(count)
    return sparse.csr_array(table[table.any(axis=1)])


def honesty(cohorts=40):
    graph, rows, seed = read_graph(hallmark_network(8), []), [], 0
    for kind, n in [
        ("even burden", 60),
        ("varying burden", 20),
        ("varying burden", 60),
        ("varying burden", 200),
        ("drivers, whatever the burden", 60),
        ("a tenth with own rates, at burdens that others reach", 60),
        ("hypermutators with own rates", 60),
        ("a third with a process of their own", 100),
        ("two exclusive drivers", 80),
        ("three exclusive drivers", 120),
    ]:
        claims = 0
        for _ in range(cohorts):
            table = without_subtypes(kind, graph, n, seed := seed + 1)
            claims += weigh_evidence(table, graph.adjacency, seed).count(0.05) > 1
        rows.append({"cohort": kind, "n": n, "k > 1": rate(claims, cohorts)})
    show(f"Subtypes claimed, on {len(graph.genes)} genes", rows)


def planted(cohorts=4):
    """Three subtypes in 90 patients with 30 mutations each, and 40 rounds."""
    edges, rows = hallmark_network(), []
    for size, frequency in [(60, 0.2), (300, 0.3)]:
        for seed in range(100, 100 + cohorts):
            table, truth, _ = simulate_mutations(
                edges,
                90,
                pathway_size=size,
                driver_frequency=frequency,
                burden=30,
                random_state=seed,
            )
            fit = nbs(table, edges, rounds=40, controls=False)
            plain = fit.details.plan.unsmoothed()
            scaled = table.to_numpy() / np.sqrt(table.sum(axis=1).to_numpy())[:, None]
            axes = np.linalg.svd(scaled - scaled.mean(axis=0), full_matrices=False).U
            clusters = kmeans(axes[:, :2], 3, np.random.default_rng(0))
            row = {
                "right k": fit.k == 3,
                "NBS": ari(truth, fit.labels),
                "NMF": ari(truth, plain.consensus(plain.run([3], 40)).labels[3]),
                "PCA + k-means": adjusted_rand_score(truth, clusters),
            }
            rows.append({"pathway": size, "drivers": frequency} | row)
    means = pd.DataFrame(rows).groupby(["pathway", "drivers"], as_index=False).mean()
    show("Planted subtypes", means.to_dict("records"))


def power(cohorts=20):
    """How often the test finds planted pathways, in 70 patients with 30 mutations."""
    graph, rows = read_graph(hallmark_network(), []), []
    for size, frequency in [(5, 0.05), (10, 0.1), (60, 0.1), (100, 0.15), (300, 0.15)]:
        found = 0
        for seed in range(200, 200 + cohorts):
            options = {"pathway_size": size, "driver_frequency": frequency}
            table = simulate_mutations(
                graph, 70, burden=30, random_state=seed, **options
            ).mutations.to_numpy(np.float32)
            found += (
                weigh_evidence(sparse.csr_array(table), graph.adjacency).count(0.05) > 1
            )
        rows.append({"pathway": size, "drivers": frequency, "k > 1": found / cohorts})
    show("Planted subtypes that are detected", rows)


def memory():
    """The peak of the whole process, so run this part alone."""
    rng = np.random.default_rng(0)
    first = rng.integers(20_000, size=200_000)
    near = first // 200 * 200 + rng.integers(200, size=len(first))
    second = np.where(rng.random(len(first)) < 0.6, near, rng.permutation(first))
    edges = pd.DataFrame({"source": first, "target": second}).map("G{}".format)
    for n in (1000, 10_000):
        table, truth, _ = simulate_mutations(
            edges, n, pathway_size=200, driver_frequency=0.3
        )
        start = time.process_time()
        fit = nbs(table, edges, rounds=10, controls=False)
        row = {
            "seconds": time.process_time() - start,
            "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
            "k": fit.k,
            "ARI": ari(truth, fit.labels),
        }
        show(f"{n:,} patients, 20,000 genes, 10 rounds", [row])


def neighbours():
    """Write the nearest neighbours of the bundled network, and of its control."""
    string = read_graph(None, [])
    for graph in (string, string.shuffled()):
        path = ROOT / "rare_omics/bundled/network" / f"neighbours-{graph.digest}"
        edges = edges_of(nearest_neighbours(graph.adjacency))
        np.savez_compressed(path, edges=edges.astype(np.uint16))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["memory", "published", "honesty", "power", "planted"]:
        globals()[part]()
