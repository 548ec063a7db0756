"""The scoreboard's inputs, simulated from a seed that no design or tuning used.

Builders import the topics' studies late, to keep the measured process bare.
"""

import numpy as np
import pandas as pd

import rare_omics as ro
from scoreboard.table import Input

SEED = 30_000


def named(values, prefix="G"):
    patients, features = values.shape
    ids = [f"P{i:05}" for i in range(patients)]
    names = [f"{prefix}{i}" for i in range(features)]
    return pd.DataFrame(values, ids, names, copy=False)


def segments(folder, n, pieces):
    """The first 45 Mb of each autosome, in equal pieces."""
    names, size = ["sample", "chromosome", "start"], 45_000_000 // pieces
    places = [range(n), map(str, range(1, 23)), range(1, size * pieces, size)]
    table = pd.MultiIndex.from_product(places, names=names).to_frame(index=False)
    values = np.random.default_rng(SEED).normal(0, 0.3, len(table))
    return {"x": table.assign(end=table["start"] + size - 1, value=values)}


def calls(folder, n, each):
    """A MAF, drawn from the bundled leukaemias' calls."""
    maf = ro.datasets.aml_mutations().sample(n * each, replace=True, random_state=SEED)
    return {"x": maf.assign(Tumor_Sample_Barcode=[f"P{i}" for i in range(n)] * each)}


def named_genes(folder, n, p):
    """Log expression around that of a typical tumour, under real gene symbols."""
    rng = np.random.default_rng(SEED)
    usual = ro.reference.tissue_medians().tumors.loc["ACC"].sample(p, random_state=rng)
    return {"x": named(rng.normal(usual, 1, (n, p))).set_axis(usual.index, axis=1)}


def clinical(index, rng, risk=0.0):
    """Two groups, five batches, an age, and survival with about 40% events."""
    n = len(index)
    death, last = rng.exponential(size=n) / np.exp(risk), rng.exponential(1 / 1.5, n)
    columns = {
        "time": np.ceil(1000 * np.minimum(death, last)),
        "event": (death < last).astype(int),
        "groups": np.arange(n) % 2,
        "batch": np.arange(n) % 5,
        "age": rng.normal(size=n),
    }
    return {name: pd.Series(each, index, name=name) for name, each in columns.items()}


def correlated(rng, n, genes, least=0.0):
    """Standard normal genes, in which 12 programmes hold `least` to 80% of variance."""
    loadings = rng.normal(size=(12, genes)) ** 3 / np.arange(1, 13)[:, None] ** 0.5
    share = rng.uniform(least, 0.8, genes)
    loadings *= np.sqrt(share) / np.linalg.norm(loadings, axis=0)
    values = rng.normal(size=(n, genes))
    values *= np.sqrt(1 - share)
    for row in values:  # the largest input leaves no room for a copy
        row += rng.normal(size=12) @ loadings
    return values


def coregulated(_, n, genes):
    """Genes as they are chosen for a network: those that follow the programmes."""
    return {"x": named(correlated(np.random.default_rng(SEED), n, genes, 0.5))}


def expression(_, n, genes):
    rng = np.random.default_rng(SEED)
    x = named(correlated(rng, n, genes))
    x += 7
    return {"x": x} | clinical(x.index, rng)


def sheet(d):
    """The genes beside survival. Every other event is of a competing cause."""
    return d.x.assign(time=d.time, event=d.event, cause=d.event * (1 + d.groups))


def batches(folder, n, genes):
    data = expression(folder, n, genes)
    data["x"] += np.random.default_rng(SEED + 1).normal(0, 0.5, (5, genes))[
        data["batch"]
    ]
    return data


def rare_mutations(folder, n, genes):
    data = expression(folder, n, genes)
    return data | {"x": (data["x"] > 9.25).astype(float)}


def prognostic(_, n, genes):
    rng = np.random.default_rng(SEED)
    x = named(correlated(rng, n, genes))
    sheet = clinical(x.index, rng, 1 + 0.5 * x.iloc[:, :10].sum(axis=1).to_numpy())
    return {"x": x, "y": pd.DataFrame(sheet)[["time", "event"]]} | sheet


def counts(_, n, genes):
    from bench_differential import simulate

    x = simulate(n, genes, np.random.default_rng(SEED))
    logs = np.log2(1e6 * (x + 0.5).div(x.sum(axis=1), axis=0))  # already normalised
    return {"x": x, "logs": logs, "groups": np.arange(n) % 2}


def effects(_, studies, genes):
    from scipy.special import ndtr

    rng = np.random.default_rng(SEED)
    v = pd.DataFrame(rng.uniform(0.02, 0.2, (studies, genes)))
    y = rng.normal(size=v.shape) * np.sqrt(v + 0.05)
    return {"y": y, "v": v, "p": ndtr(y / np.sqrt(v))}


def signatures(folder, n, genes):
    x = counts(folder, 3 * n, genes)["x"]
    found = [ro.reference.signature(x[:n], x[k * n : (k + 1) * n]) for k in (1, 2)]
    return {"baseline": found[0], "signatures": {"other": found[1]}}


def scans(folder, n, variants):
    scan = ro.genetics.association(genotypes(folder, n, variants)["stem"])
    return {"scans": dict.fromkeys("abc", scan)}


def studies(_, n, genes):
    rng, cohorts = np.random.default_rng(SEED), []
    for _ in range(4):
        x = named(rng.normal(size=(n, genes)))
        sheet = pd.DataFrame(clinical(x.index, rng))
        cohorts.append(ro.Cohort({"x": x}, clinical=sheet, time="time", event="event"))
    return {"cohorts": cohorts}


def gene_sets(folder, n, genes, count):
    """Sets of 15 to 500 genes; a tenth take a fifth of theirs from the top tenth."""
    data, rng, sets = expression(folder, n, genes), np.random.default_rng(SEED + 1), {}
    names = data["x"].columns.to_numpy()
    for i, size in enumerate(np.exp(rng.uniform(np.log(15), np.log(500), count))):
        members = rng.choice(genes, int(size), replace=False)
        if i % 10 == 0:
            members[: int(size) // 5] = rng.choice(genes // 10, int(size) // 5, False)
        sets[f"S{i}"] = names[np.unique(members)].tolist()
    return data | {
        "sets": sets,
        "ranks": pd.Series(np.sort(rng.normal(size=genes))[::-1], names),
        "survival": pd.concat([data["time"], data["event"]], axis=1),
    }


def pathway_layers(_, n, genes, count):
    """Three layers and microRNAs; sets have a median of 27 genes, as padma's."""
    rng = np.random.default_rng(SEED)
    sizes = np.exp(rng.normal(np.log(27), 0.97, count)).clip(6, 478).astype(int)
    sets = [[f"G{j}" for j in rng.choice(genes, k, replace=False)] for k in sizes]
    pairs = [
        (f"miR{m}", f"G{g}") for m, g in rng.integers([700, genes], size=(genes, 2))
    ]
    layers = {name: named(rng.normal(size=(n, genes))) for name in "abc"}
    layers["mirna"] = named(rng.normal(size=(n, 700)), "miR")
    return {
        "cohort": ro.Cohort(layers),
        "sets": dict(enumerate(sets)),
        "targets": pd.DataFrame(pairs, columns=["mirna", "gene"]),
    }


def modules(_, n, genes):
    from bench_networks import planted_modules

    sizes, rng = [genes * 6 // 100] * 10, np.random.default_rng(SEED)
    return {"x": planted_modules(n, sizes, genes - sum(sizes), rng)[0]}


def fitted_modules(folder, n, genes):
    x = modules(folder, 2 * n, genes)["x"]
    sheet = clinical(x.index[:n], np.random.default_rng(SEED))
    return {"x": x[:n], "other": x[n:], "fit": ro.networks.wgcna(x[:n])} | sheet


def causal(_, n, nodes):
    rng = np.random.default_rng(SEED)
    weights = np.triu(rng.random((nodes, nodes)) < 3 / nodes, 1)
    weights = (
        weights
        * rng.uniform(0.5, 1, weights.shape)
        * rng.choice([-1, 1], weights.shape)
    )
    noise = rng.normal(size=(n, nodes))
    return {"x": pd.DataFrame(noise @ np.linalg.inv(np.eye(nodes) - weights))}


def tissues(_, tumours, normals, genes):
    rng = np.random.default_rng(SEED)
    means = (rng.normal(3, 2, genes) + rng.normal(size=(10, genes))).astype(np.float32)
    sites = np.r_[np.zeros(tumours, int), np.arange(normals) % 10]
    values = rng.standard_normal((len(sites), genes), dtype=np.float32) + means[sites]
    x = named(np.exp2(values, out=values))
    sites = pd.Series(sites, x.index)[tumours:]
    return {"tumors": x[:tumours], "normals": x[tumours:], "sites": sites}


def subtyped(_, n, features, missing=0.0):
    """Three subtypes in four layers, as in the planted cohort of 240 patients."""
    from dataclasses import replace

    from cohorts import SETTINGS

    settings = SETTINGS["review240"] | {"n": n, "missing": missing}
    settings["layers"] = {
        name: replace(layer, features=layer.features * features // 3000)
        for name, layer in settings["layers"].items()
    }
    cohort, labels, _ = ro.simulate.cohort(**settings, random_state=SEED)
    return {"cohort": cohort, "labels": labels}


def from_files(folder, n, features):
    """A study of five layers, written as a user's files and then read."""
    from study_folder import make_folder

    make_folder(folder / "study", n, SEED, features / 190_000)
    return {"cohort": ro.read_cohort(folder / "study", quiet=True)}


def analysed(folder, n, features):
    """A study as files; a like one as an object, its subtypes, and a second cohort."""
    from study_folder import make_folder

    make_folder(folder / "study", n, SEED, features / 190_000)
    whole = from_files(folder / "both", 2 * n, features)["cohort"]
    first, second = np.split(whole.patients.to_numpy(), 2)
    fit = ro.subtypes.discover(whole.subset(first), 3)  # on a copy: nothing is cached
    cohorts = {"cohort": whole.subset(first), "other": whole.subset(second)}
    return cohorts | {"fit": fit, "labels": fit.labels}


def standardised(folder, n, features):
    from peers import filled

    arrays = filled(subtyped(folder, n, features)["cohort"])
    return {"arrays": arrays, "x": named(np.hstack(arrays))}


def breast(*_):
    """The tumours on which the maskmeans package was timed; validation data."""
    from cohorts import read, real

    labels = read("brca_multiview/labels.tsv")["pam50"].dropna()
    soft = pd.get_dummies(labels) * 0.9 + 0.02
    return {
        "cohort": real("BRCA")[0].subset(labels.index),
        "labels": labels,
        "soft": soft,
    }


def networked(_, n):
    from bench_nbs import hallmark_network

    edges = hallmark_network(8)
    drawn = ro.subtypes.simulate_mutations(edges, n, burden=30, random_state=SEED)
    return {"x": drawn.mutations, "edges": edges}


def mutated(_, n):
    drawn = ro.subtypes.simulate_mutations(ro.datasets.network(), n, random_state=SEED)
    return {"x": drawn.mutations}


def somatic(_, n, genes):
    from bench_mutations import cohort

    rng = np.random.default_rng(SEED)
    table, groups = cohort(n, rng, hypermutated=0.02)
    rare = pd.DataFrame(rng.random((n, genes - 315)) < 0.005, dtype=np.int8)
    return {"x": table.join(rare.add_prefix("rare")), "groups": groups}


def families(_, count):
    model = ro.genetics.TraitModel("dominant", 0.01, 0.8, 0.002, 2)
    pedigree = ro.genetics.simulate_families(
        model, count, tested=0.5, markers={"m": 0.05}, min_affected=2, random_state=SEED
    )
    return {"pedigree": pedigree, "model": model, "rates": pd.Series({0: 150.0})}


def untyped_founders(_, count):
    model = ro.genetics.TraitModel("dominant", 0.05, 0.8, 0.01)
    pedigree = ro.genetics.simulate_families(
        model, count, markers={"m": 0.05}, alleles=8, min_affected=3, random_state=SEED
    )
    pedigree.markers.calls[pedigree.links.father < 0] = -1
    return {"pedigree": pedigree, "model": model}


def genotypes(folder, n, variants):
    """PLINK files of common variants, repeating after 10,000; half are cases."""
    rng, stem, distinct = (
        np.random.default_rng(SEED),
        folder / "study",
        min(variants, 10_000),
    )
    share = rng.uniform(0.05, 0.5, (distinct, 1))
    draw = rng.random((distinct, n), dtype=np.float32)
    codes = 3 - (draw < 1 - (1 - share) ** 2) - np.uint8(2) * (draw < share**2)
    packed = sum(codes[:, k::4].astype(np.uint8) << 2 * k for k in range(4)).tobytes()
    stem.with_suffix(".bed").write_bytes(b"l\x1b\x01" + packed * (variants // distinct))
    lines = (
        f"{1 + 22 * v // variants}\trs{v}\t0\t{v + 1}\tA\tG\n" for v in range(variants)
    )
    stem.with_suffix(".bim").write_text("".join(lines))
    lines = (f"p{i} p{i} 0 0 1 {1 + i % 2}\n" for i in range(n))
    stem.with_suffix(".fam").write_text("".join(lines))
    ids = pd.Index([f"p{i}" for i in range(n)], name="IID")
    covariates = pd.DataFrame(rng.normal(size=(n, 3)), ids, list("abc"))
    covariates.set_index([ids.rename("FID"), ids]).to_csv(f"{stem}.cov", sep="\t")
    genes = {g: [f"rs{10 * g + v}" for v in range(10)] for g in range(variants // 10)}
    return {"stem": str(stem), "covariates": covariates, "genes": genes}


def matrix_file(folder, genes, samples):
    """Logs with four decimals; the values repeat after 500 rows."""
    values = np.random.default_rng(SEED).gamma(2, 3, (500, samples)).round(4)
    rows = ["\t".join(map(str, row)) for row in values.tolist()]
    with (folder / "table.tsv").open("w") as file:
        print("gene", *(f"S{n}" for n in range(samples)), sep="\t", file=file)
        file.writelines(f"ENSG{g:011d}\t{rows[g % 500]}\n" for g in range(genes))
    return {"path": folder / "table.tsv"}


def maf_file(folder, calls, samples):
    """Calls in 20,000 genes, with 37 further columns."""
    classes = ["Missense_Mutation", "Silent", "Nonsense_Mutation", "Intron"]
    filler = "\t".join(["ENST00000269305", "0.25", ""] * 6)
    others = [f"other_{n}" for n in range(36)]
    header = ["Hugo_Symbol", "Variant_Classification", *others, "FILTER"]
    header.insert(20, "Tumor_Sample_Barcode")
    draws = np.random.default_rng(SEED).integers([20_000, 4, samples], size=(calls, 3))
    with (folder / "calls.maf").open("w") as file:
        print(*header, sep="\t", file=file)
        file.writelines(
            f"G{gene}\t{classes[effect]}\t{filler}\tTCGA-AA-{sample:04d}-01A-11D\t"
            f"{filler}\tPASS\n"
            for gene, effect, sample in zip(*draws.T.tolist(), strict=True)
        )
    return {"path": folder / "calls.maf"}


GENES, FEATURES = "patients x genes", "patients x features in four layers"
EXPRESSION = Input(
    "expression", expression, GENES, (30, 500), (250, 20_000), (250, 200_000)
)
PAN_CANCER = Input("pan-cancer", expression, GENES, (10_000, 20_000))
SURVIVAL = Input("survival", expression, GENES, (30, 1), (250, 1), (2500, 1))
REGRESSION = Input("regression", expression, GENES, (30, 5), (250, 5), (2500, 5))
GENE_PANEL = Input(
    "gene panel", expression, GENES, (30, 200), (120, 2000), (120, 20_000)
)
CARRIERS = Input(
    "carriers", rare_mutations, GENES, (60, 200), (250, 2000), (250, 20_000)
)
BATCHES = Input("batches", batches, GENES, (30, 500), (300, 20_000), (300, 200_000))
COUNTS = Input("counts", counts, GENES, (12, 500), (110, 20_000), (110, 200_000))
TUMOUR_COUNTS = Input(
    "tumour counts", counts, GENES, (12, 500), (100, 20_000), (100, 200_000)
)
PROGNOSTIC = Input(
    "prognostic", prognostic, GENES, (50, 200), (200, 5000), (200, 50_000)
)
EFFECTS = Input(
    "effects", effects, "studies x genes", (4, 200), (4, 20_000), (4, 200_000)
)
STUDIES = Input(
    "studies", studies, f"{GENES}, in each of four", (30, 200), (60, 5000), (60, 50_000)
)
SETS = Input(
    "sets",
    gene_sets,
    f"{GENES} x sets",
    (30, 2000, 50),
    (100, 20_000, 2000),
    (100, 20_000, 20_000),
)
FEW_SETS = Input(
    "few sets",
    gene_sets,
    f"{GENES} x sets",
    (30, 1000, 10),
    (60, 5000, 50),
    (60, 50_000, 500),
)
PATHWAYS = Input(
    "pathways",
    pathway_layers,
    f"{GENES} x sets",
    (30, 500, 50),
    (500, 9000, 1136),
    (500, 9000, 11_360),
)
MODULES = Input("modules", modules, GENES, (30, 400), (200, 5000), (2000, 5000))
GENOME = Input("genome", modules, GENES, (200, 20_000))
FEW_GENES = Input("few genes", modules, GENES, (30, 50), (200, 500), (2000, 500))
FITTED_MODULES = Input(
    "fitted modules", fitted_modules, GENES, (30, 400), (100, 1000), (1000, 1000)
)
CAUSAL = Input("causal", causal, GENES, (30, 8), (100, 20), (1000, 20))
TISSUES = Input(
    "tissues",
    tissues,
    "tumours x normals x genes",
    (10, 100, 2000),
    (50, 2000, 20_000),
    (500, 20_000, 20_000),
)
FEW_TISSUES = Input(
    "few tissues",
    tissues,
    "tumours x normals x genes",
    (10, 50, 500),
    (50, 200, 2000),
    (50, 200, 20_000),
)
SEGMENTS = Input(
    "segments",
    segments,
    "patients x segments of a chromosome",
    (30, 3),
    (200, 10),
    (2000, 10),
)
CALLS = Input(
    "calls", calls, "patients x calls of each", (30, 10), (200, 100), (2000, 100)
)
NAMED_GENES = Input(
    "named genes", named_genes, GENES, (30, 2000), (200, 19_000), (2000, 19_000)
)
CORRELATED = Input(
    "correlated genes", coregulated, GENES, (30, 50), (240, 500), (2400, 500)
)
ONE_EFFECT = Input("one effect", effects, "studies x genes", (12, 2))
SIGNATURES = Input("signatures", signatures, GENES, (20, 20_000))
SCANS = Input("three scans", scans, "people x variants", (200, 100_000))
COHORT = Input(
    "filtered cohort", subtyped, FEATURES, (40, 300), (240, 3000), (240, 30_000)
)
PATCHY = Input(
    "patchy cohort",
    lambda *size: subtyped(*size, missing=0.2),
    f"{FEATURES}; a fifth lack one",
    (40, 300),
    (240, 3000),
    (240, 30_000),
)
STUDY = "patients x features: counts, methylation, copy number, mutations, proteins"
ANALYSED = Input("study", analysed, STUDY, (40, 9500), (80, 190_000))
LARGE = Input("large study", from_files, STUDY, (40, 9500), (250, 190_000))
STANDARDISED = Input("standardised", standardised, FEATURES, *COHORT.shapes.values())
BREAST = Input("breast tumours", breast, "patients x features; real data", (345, 1642))
NETWORKED = Input(
    "networked",
    networked,
    "patients; STRING among eight Hallmark sets",
    (30,),
    (100,),
    (1000,),
)
MUTATED = Input("mutated", mutated, "patients; all of STRING", (100,))
NOTHING = Input("none", lambda _: {}, "", ())
SOMATIC = Input("somatic", somatic, GENES, (30, 1000), (200, 15_000), (2000, 15_000))
FAMILIES = Input("families", families, "families", (5,), (20,), (200,))
UNTYPED = Input("untyped founders", untyped_founders, "families", (3,), (30,), (300,))
GWAS = Input(
    "GWAS",
    genotypes,
    "people x variants",
    (200, 1000),
    (2000, 100_000),
    (2000, 1_000_000),
)
PANEL = Input(
    "panel",
    genotypes,
    "people x variants",
    (200, 1000),
    (1000, 10_000),
    (1000, 100_000),
)
MATRIX = Input(
    "matrix", matrix_file, "genes x samples", (500, 30), (20_000, 300), (60_000, 1000)
)
MAF = Input(
    "MAF", maf_file, "calls x samples", (3000, 30), (300_000, 1000), (3_000_000, 10_000)
)
