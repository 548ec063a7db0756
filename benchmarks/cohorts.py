"""The cohorts that subtyping is measured on: planted, real and without subtypes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from measure import SHARED
from scipy.special import expit

import rare_omics as ro
from rare_omics.simulate import GRADIENTS, Layer

DATA = SHARED / "data"
PLANTED = ("rare80", "mid150", "review240")
SILENT = ["Silent", "Intron", "3'UTR", "5'UTR", "RNA", "3'Flank", "5'Flank", "IGR"]


def read(path: str) -> pd.DataFrame:
    return pd.read_csv(DATA / path, sep="\t", index_col=0, low_memory=False)


def planted(name: str) -> tuple[ro.Cohort, pd.Series, pd.Series]:
    """A planted cohort, its true subtypes, and whether each feature is a driver."""
    kinds = read(f"planted/{name}/layers.tsv")["type"]
    kinds = kinds.replace({"gaussian": "continuous", "count": "counts"}).to_dict()
    layers = {layer: read(f"planted/{name}/{layer}.tsv.gz") for layer in kinds}
    drivers = read(f"planted/{name}/truth_drivers.tsv").set_index(
        "feature", append=True
    )
    labels = read(f"planted/{name}/truth_clusters.tsv")["cluster"]
    return ro.Cohort(layers, kinds), labels, drivers["driver"]


def mutations(folder: str) -> pd.DataFrame:
    """Non-silent mutations of the primary tumours, as a 0/1 table."""
    calls = read(f"{folder}/mutations.maf.tsv.gz").reset_index()
    calls = calls[calls["Tumor_Sample_Barcode"].str[13:15] == "01"]
    coding = calls[~calls["Variant_Classification"].isin(SILENT)]
    table = pd.crosstab(coding["sample"], coding["Hugo_Symbol"]).clip(upper=1)
    return table.reindex(calls["sample"].unique(), fill_value=0)


def real(name: str) -> tuple[ro.Cohort, pd.Series]:
    """A real cohort with every layer at hand, and its published subtypes."""
    if name == "ACC":
        cohort = ro.datasets.acc()
        return cohort, cohort.clinical["COC"].dropna()
    if name == "BRCA":
        views = ("expression", "methylation", "mirna")
        layers = {view: read(f"brca_multiview/{view}.tsv.gz").T for view in views}
        labels = read("brca_multiview/labels.tsv")["pam50"].dropna()
        kinds = dict.fromkeys(views, "continuous")
        return ro.Cohort(layers, kinds), labels[labels != "Normal"]
    folder = "sarc" if name == "SARC" else f"rare_tcga/{name.lower()}"
    layers = {
        "mutation": mutations(folder),
        "arms": read(f"{folder}/copy_number_arms.tsv.gz"),
    }
    if name == "UVM":
        layers["regions"] = read(f"{folder}/copy_number_regions.tsv.gz")
    else:
        layers["protein"] = read(f"{folder}/protein_rppa.tsv.gz")
    if name == "SARC":
        repeats = pd.read_parquet(DATA / "sarc/repeat_expression.parquet")
        layers["repeats"] = (
            repeats.set_index("sample") if "sample" in repeats else repeats
        )
    column = {
        "SARC": "iCluster cluster",
        "UVM": "SCNA Cluster No.",
        "PCPG": "mRNA Subtype Clusters",
    }[name]
    labels = read(f"tcga_clinical/marker_paper_{name.lower()}.tsv.gz")[column].dropna()
    return ro.Cohort(layers), labels[~labels.index.duplicated()]


# The settings that the three planted cohorts were drawn from.
SETTINGS = {
    "rare80": dict(
        n=80,
        k=3,
        shares=[36, 26, 18],
        effect=1.0,
        nuisance=0.22,
        layers={
            "expression": Layer("continuous", 300, 30, merged=(2, 3)),
            "mutation": Layer("binary", 60, 9),
            "mirna": Layer("counts", 140, 18, merged=(1, 2), dispersion=0.02),
        },
    ),
    "mid150": dict(
        n=150,
        k=4,
        shares=[55, 42, 33, 20],
        effect=1.05,
        nuisance=0.25,
        layers={
            "expression": Layer("continuous", 300, 30, merged=(3, 4)),
            "methylation": Layer("continuous", 250, 30, merged=(1, 2)),
            "mutation": Layer("binary", 50, 8),
        },
    ),
    "review240": dict(
        n=240,
        k=3,
        shares=[100, 84, 56],
        effect=0.66,
        nuisance=0.09,
        layers={
            "mutation": Layer("binary", 200, 12),
            "copy_number": Layer("continuous", 600, 30, merged=(2, 3)),
            "methylation": Layer("continuous", 1200, 50, merged=(1, 2)),
            "rna": Layer("counts", 1000, 45),
        },
    ),
}

EXPRESSION = {"rna": Layer("continuous", 2000, 90, raised=True)}
SETTINGS["realistic"] = dict(
    n=120,
    k=3,
    shares=[7, 4, 1],
    spreads=[1, 1.3, 0.8],
    programmes=12,
    purity=0.7,
    effect=3,
    layers=EXPRESSION,
)

# Cohorts that hold one population, however it may look.
NULLS = {
    "noise": dict(nuisance=0),
    "correlated features": dict(nuisance=0.8, nuisance_factors=4),
    "heavy tails": dict(tail_df=3, gradient="gaussian"),
    "Gaussian gradient": dict(gradient="gaussian"),
    "skewed gradient": dict(gradient="skewed"),
    "uniform gradient": dict(gradient="uniform"),
    "library size": dict(depth=0.8, gradient="gaussian"),
    "mutation burden": dict(burden=1.2, gradient="gaussian"),
    "missing layers": dict(missing=0.4, gradient="skewed"),
    "four outliers": dict(outliers=4),
    "six outliers": dict(outliers=6, gradient="gaussian"),
    "declared batch": dict(batches=3, gradient="uniform"),
    "programmes and purity": dict(programmes=12, purity=0.7),
    "the same in one layer": dict(programmes=12, purity=0.7, layers=EXPRESSION),
    "block in one layer": dict(
        gradient="gaussian",
        layers=ro.simulate.LAYERS | {"rna": Layer("counts", 300, block=40)},
    ),
}

# The slope of each gene's response, how far apart the genes switch, and the gradient.
SATURATING = [
    (2, 0.0, "gaussian"),
    (4, 0.0, "gaussian"),
    (4, 0.0, "uniform"),
    (2, 1.5, "uniform"),
    (4, 1.5, "gaussian"),
    (4, 1.5, "uniform"),
]


def saturating(
    n: int, slope: float, stagger: float, shape: str, seed: int
) -> ro.Cohort:
    """One gradient, along which three genes in ten switch from one level to another."""
    rng, layers, genes = np.random.default_rng(seed), {}, 500
    place = GRADIENTS[shape](rng, n)[:, None]
    for name in ("rna", "protein")[: 1 + seed % 2]:
        response = expit(slope * (place - rng.uniform(-stagger, stagger, genes)))
        loadings = rng.normal(0, 0.6, (6, genes)) * (rng.random((6, genes)) < 0.25)
        noise = rng.normal(rng.normal(size=(n, 6)) @ loadings)
        weights = rng.normal(0, 3, genes) * (rng.random(genes) < 0.3)
        layers[name] = pd.DataFrame(response * weights + noise)
    return ro.Cohort(layers, dict.fromkeys(layers, "continuous"))


def panel(
    subsample: int = 0, fewest: int = 30
) -> Iterator[tuple[str, ro.Cohort, pd.Series]]:
    """Real cohorts of `fewest` or more patients, with known classes or with one.

    A `subsample` above 0 is the seed for 60 patients of each cohort of 80 or more.
    """
    index = read("panel/index.tsv")
    for name, row in index[index["n"] >= (80 if subsample else fewest)].iterrows():
        classes = read(f"panel/{name}/labels.tsv")["label"]
        if subsample:
            drawn = np.random.default_rng(subsample).choice(len(classes), 60, False)
            classes = classes.iloc[np.sort(drawn)]
        kinds = dict(each.split(":")[:2] for each in row["layers"].split(";"))
        layers = {}
        for layer in kinds:
            table = pd.read_parquet(DATA / "panel" / name / f"{layer}.parquet")
            table = table.set_index("patient")
            layers[layer] = table[table.index.isin(classes.index)]
        yield name, ro.Cohort(layers, kinds), classes
