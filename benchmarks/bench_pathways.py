"""Accuracy and error rates of the gene-set tests."""

from functools import partial

import gseapy
import numpy as np
import pandas as pd
from measure import (
    SHARED,
    cpu_seconds,
    rate,
    run_parts,
    show,
)
from scipy.stats import ks_2samp

import rare_omics as ro

GENES = np.array([f"G{i}" for i in range(20_000)])
PEER = {"min_size": 1, "max_size": 1000, "threads": 1, "outdir": None}


def real():
    """Kidney tumours against normal tissue: large sets with tiny p-values."""
    folder = SHARED / "data" / "gtex_tcga_counts"
    if not folder.is_dir():
        return
    samples = pd.read_csv(folder / "samples.tsv.gz", sep="\t", index_col=0)
    groups = samples.group[samples.cohort == "KICH"]
    counts = pd.read_parquet(folder / "counts.parquet").set_index("sample")
    sets = ro.datasets.gene_sets("reactome")
    ranks = ro.pathways.gsea_samples(
        counts.loc[groups.index], groups, sets, permutations=19
    ).ranks
    options = PEER | {"min_size": 2, "max_size": 10_000, "method": "multilevel"}
    ours = cpu_seconds(lambda: ro.pathways.gsea(ranks, sets))
    peer = cpu_seconds(lambda: gseapy.prerank(ranks, sets, **options))
    show(
        "Preranked GSEA, all of Reactome",
        [{"ours": ours, "gseapy": peer, "ratio": peer / ours}],
    )


def tail():
    """With equal weights the exact p is twice that of Kolmogorov and Smirnov's test."""
    rng, places, errors = np.random.default_rng(0), np.arange(2000), []
    ranks = pd.Series(-places - 1.0, GENES[:2000])
    for seed in range(6):
        sets, exact = {}, {}
        for i, size in enumerate(rng.integers(15, 120, 40)):
            members = rng.choice(rng.integers(600, 1600), size, replace=False)
            test = ks_2samp(
                members, np.delete(places, members), "greater", method="exact"
            )
            if 1e-30 < test.pvalue < 1e-3:
                sets[f"S{i}"], exact[f"S{i}"] = GENES[members].tolist(), 2 * test.pvalue
        ours = ro.pathways.gsea(ranks, sets, power=0, random_state=seed).table.p
        peer = gseapy.prerank(
            ranks, sets, method="multilevel", weight=0, seed=seed, **PEER
        )
        theirs = peer.res2d.set_index("Term")["NOM p-val"].astype(float)
        both = pd.DataFrame({"ours": ours, "gseapy": theirs})
        errors.append(np.log2(both.div(pd.Series(exact), axis=0)))
    error = pd.concat(errors)
    rows = [
        {
            "method": name,
            "sets": len(each),
            "bias": each.mean(),
            "rms": (each**2).mean() ** 0.5,
        }
        for name, each in error.items()
    ]
    show("Error of log2 p, for exact p from 1e-30 to 1e-3", rows)


def errors():
    """Thirty patients, heavy tails, correlation 0.2 within sets, and a confounder."""
    rng, hits = np.random.default_rng(0), {}
    sets = {i: range(20 * i, 20 * i + 20) for i in range(100)}
    pathways, few = ro.pathways, {"permutations": 199}
    tests = {
        "global_test": partial(pathways.global_test, **few),
        "global_test, asymptotic": partial(pathways.global_test, p_value="asymptotic"),
        "combine_p": partial(pathways.combine_p, **few),
        "gsea_samples": partial(pathways.gsea_samples, **few),
        "camera": pathways.camera,
        "camera, correlation=0.01": partial(pathways.camera, correlation=0.01),
    }
    for _ in range(40):
        age = pd.Series(rng.normal(size=30))
        activity = rng.normal(size=(30, 100)) + 0.5 * np.outer(
            age, rng.normal(size=100)
        )
        noise = rng.standard_t(5, (30, 2000)) * 0.6**0.5
        x = pd.DataFrame(0.2**0.5 * np.repeat(activity, 20, axis=1) + 0.8**0.5 * noise)
        latent = 0.5 * age + rng.normal(size=30)
        time, end = np.exp(-latent), rng.exponential(2, 30)
        outcomes = {
            "continuous": np.exp(latent),
            "binary": latent > latent.quantile(2 / 3),
            "multi-class": pd.qcut(latent, 3, labels=list("abc")),
            "survival": pd.DataFrame(
                {"time": np.minimum(time, end), "event": time < end}
            ),
        }
        for kind, outcome in outcomes.items():
            for name, test in tests.items():
                if kind != "multi-class" or name in ("global_test", "combine_p"):
                    p = test(x, outcome, sets, age).table.p
                    hits.setdefault(name, {}).setdefault(kind, []).extend(p <= 0.05)
        ranks = ro.differential.limma(x, outcomes["binary"], age).table.statistic
        p = pathways.gsea(ranks, sets, population=50).table.p
        hits.setdefault("gsea, preranked", {}).setdefault("binary", []).extend(
            p <= 0.05
        )
    rows = [
        {"test": name}
        | {kind: rate(sum(each), len(each)) for kind, each in kinds.items()}
        for name, kinds in hits.items()
    ]
    show("False positives at 5%", rows)


if __name__ == "__main__":
    run_parts(real, tail, errors)
