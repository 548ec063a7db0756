"""`discover` on cohorts far larger than usual: time, and the whole process's memory."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from measure import cpu_seconds, show
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score

import rare_omics as ro
from rare_omics.core.arrays import blocks

# Patients, and each layer's kind and number of features.
SIZES = {
    "methylation": (
        300,
        {"probes": ("proportion", 450_000), "rna": ("continuous", 2000)},
    ),
    "pan-cancer": (
        10_000,
        {"rna": ("continuous", 15_000), "probes": ("proportion", 5000)},
    ),
}


def layer(truth, kind, features, rng):
    """A table in double precision, as a reader gives it; 200 features mark subtypes."""
    values = rng.normal(size=(len(truth), features))
    values[:, :200] += rng.choice([-0.7, 0.7], size=(truth.max() + 1, 200))[truth]
    if kind == "proportion":
        for run in blocks(len(values), features):
            values[run] = expit(values[run])
    return pd.DataFrame(values, copy=False)


def run(name):
    n, plan = SIZES[name]
    rng, fits = np.random.default_rng(0), []
    truth = rng.integers(4, size=n)
    tables = {each: layer(truth, *shape, rng) for each, shape in plan.items()}
    seconds = cpu_seconds(lambda: fits.append(ro.subtypes.discover(ro.Cohort(tables))))
    return {
        "cohort": name,
        "patients": n,
        "features": sum(features for _, features in plan.values()),
        "seconds": seconds,
        "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
        "k (4)": fits[0].k,
        "ARI": adjusted_rand_score(truth, fits[0].labels),
    }


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        show("discover, input included", list(fresh.map(run, sys.argv[1:] or SIZES)))
