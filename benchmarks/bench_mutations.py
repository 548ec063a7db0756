"""Simulated mutations, and `ro.mutations.compare` on real cancers."""

from itertools import combinations

import numpy as np
import pandas as pd
from cohorts import mutations, read
from measure import run_parts, show

import rare_omics as ro

DRIVERS = [f"driver{number}" for number in range(5)]
PASSENGERS = [f"long{number}" for number in range(10)]
KNOWN = {
    "acc": "TP53 CTNNB1 MEN1 PRKAR1A ZNRF3 RPL22 NF1 ATRX DAXX",
    "chol": "BAP1 PBRM1 IDH1 IDH2 ARID1A TP53 KRAS",
    "kich": "TP53 PTEN",
    "pcpg": "HRAS NF1 EPAS1 RET CSDE1 VHL",
    "tgct": "KIT KRAS NRAS",
    "thym": "GTF2I HRAS NRAS TP53",
    "uvm": "GNAQ GNA11 SF3B1 BAP1 EIF1AX",
}


def cohort(n, rng, others=300, hypermutated=0.0, shift=0.0):
    """Independent genes: drivers ignore burden, and passengers follow it.

    The second of two groups has exp(`shift`) times the burden, and three quarters of
    the hypermutated tumours if `shift` is not zero.
    """
    groups = np.arange(n) % 2
    rate = rng.lognormal(shift * (groups - 0.5), 0.8)
    risk = hypermutated * (0.5 + groups if shift else 1)
    rate *= np.where(rng.random(n) < risk, rng.lognormal(np.log(30), 0.5, n), 1)
    lengths = np.append(np.linspace(0.05, 0.4, 10), rng.gamma(2, 0.04, others))
    chances = np.column_stack(
        [
            np.tile(np.linspace(0.2, 0.5, 5), (n, 1)),
            1 - np.exp(-rate[:, None] * lengths),
        ]
    )
    names = DRIVERS + PASSENGERS + [f"other{number}" for number in range(others)]
    table = pd.DataFrame(rng.random(chances.shape) < chances, columns=names)
    return table.astype(np.int8), pd.Series(groups)


def cancers():
    """Every pair of seven rare cancers. The drivers are model-labelled."""
    tables = {name: mutations(f"rare_tcga/{name}") for name in KNOWN}
    rows = []
    for pair in combinations(KNOWN, 2):
        table = ro.mutations.compare(
            {k: tables[k] for k in pair}, absent="wild type"
        ).table
        found = {
            "driver": table.index.isin(" ".join(KNOWN[k] for k in pair).split()),
            "tests": 1,
            "default": table["q"] <= 0.05,
            "Fisher": ro.fdr(table["unadjusted_p"]) <= 0.05,
        }
        rows.append(pd.DataFrame(found))
    counts = pd.concat(rows).groupby("driver").sum().reset_index()
    show("Genes that differ at FDR 5%", counts.to_dict("records"))


def arms() -> None:
    """Arm calls against those of Taylor et al. (2018)."""
    regions, rows = read("rare_tcga/uvm/copy_number_regions.tsv.gz"), []
    for name, data in {"uvm": regions, "acc": ro.datasets.acc()}.items():
        ours = ro.mutations.copy_number(data).arms.stack()
        theirs = read(f"rare_tcga/{name}/copy_number_arms.tsv.gz").stack()
        same = (ours - theirs.rename_axis(ours.index.names)).dropna() == 0
        rows.append({"cancer": name, "calls": len(same), "agree": same.mean()})
    show("Arm calls", rows)


if __name__ == "__main__":
    run_parts(cancers, arms, shared=[arms])
