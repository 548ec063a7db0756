"""Error rates and discoveries of the differential tests."""

from functools import partial

import numpy as np
import pandas as pd
from measure import SHARED, run_parts, show

import rare_omics as ro

voom, negative_binomial = ro.differential.voom, ro.differential.negative_binomial


def simulate(samples, genes, rng, changed=0.1):
    """Negative-binomial counts, for two groups that alternate."""
    typical = rng.lognormal(4.5, 1.5, genes)
    dispersion = (0.1 + 2 / typical) * rng.lognormal(0, 0.5, genes)
    means = typical * rng.lognormal(0, 0.2, (samples, 1))
    means[1::2] *= 2 ** (rng.normal(size=genes) * (rng.random(genes) < changed))
    return pd.DataFrame(rng.poisson(rng.gamma(1 / dispersion, means * dispersion)))


def levels(repeats=100):
    rng = np.random.default_rng(3)
    mirna = ro.datasets.acc().layers["mirna"]
    nulls = {
        "simulated, 10 a group": lambda: simulate(20, 500, rng, changed=0),
        "ACC microRNA, 10 a group": lambda: mirna.sample(20, random_state=rng),
        "ACC microRNA, 30 a group": lambda: mirna.sample(60, random_state=rng),
    }
    if (folder := SHARED / "data" / "gtex_tcga_counts").is_dir():
        sheet = pd.read_csv(folder / "samples.tsv.gz", sep="\t")
        tumours = sheet.query("group == 'tumor' and cohort == 'READ'")["sample"]
        rna = (
            pd.read_parquet(folder / "counts.parquet").set_index("sample").loc[tumours]
        )
        nulls["rectal RNA, 10 a group"] = lambda: rna.sample(
            20, random_state=rng
        ).sample(500, axis=1, random_state=rng)
    tests = {
        "limma": lambda x, groups: ro.differential.limma(
            ro.differential.log_cpm(x.loc[:, ro.differential.expressed(x, groups)]),
            groups,
        ),
        "voom": voom,
    } | {
        name: partial(negative_binomial, test=name) for name in ("guarded", "ql", "lrt")
    }
    rows = []
    for data, draw in nulls.items():
        draws = [draw() for _ in range(repeats)]
        for name, test in tests.items():
            tables = [test(x, [0, 1] * (len(x) // 2)).table.dropna() for x in draws]
            at_5 = [100 * (table["p"] < 0.05).mean() for table in tables]
            rows.append(
                {
                    "null": data,
                    "test": name,
                    "% p < 0.05": np.mean(at_5),
                    "se": np.std(at_5) / repeats**0.5,
                    "% p < 0.001": 100
                    * np.mean([(each["p"] < 1e-3).mean() for each in tables]),
                    "% scans with q < 0.05": 100
                    * np.mean([each["q"].min() < 0.05 for each in tables]),
                }
            )
    show(f"False positives in {repeats} null scans", rows)
    counts, rows = simulate(20, 10_000, rng), []
    for name, test in tests.items():
        rows.append(
            {"test": name, "found": len(test(counts, [0, 1] * 10).significant())}
        )
    show("Discoveries, 10 a group, a tenth of 10,000 genes changed", rows)


if __name__ == "__main__":
    run_parts(levels)
