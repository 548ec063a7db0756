"""The peers. Each is given the same data as our call, in the form that it takes."""

import os
import resource
import shutil
import subprocess
from functools import partial

import numpy as np
import pandas as pd
from measure import run_python, run_r

from scoreboard.inputs import sheet
from scoreboard.table import Peer, Program


def in_r(package, code, table=lambda d: d.x, setup="", name=None):
    """R code on the matrix `x`; loading, reading and `setup` are not timed."""

    def seconds(d):
        timed = f"{setup}\nout <- sum(system.time({{ {code} }})[1:2])"
        found = run_r(package, timed, [table(d)])
        return found[0].item() if found else None

    return Program(name or f"R {package}", seconds)


def in_other_python(name, job, table=lambda d: d.x):
    return Program(name, lambda d: run_python(job, table(d)).get("seconds"))


def with_survival(d):
    return np.column_stack([d.time, d.event, d.x])


SURVIVAL = "y <- survival::Surv(x[, 1], x[, 2]); x <- x[, -(1:2)]"
DESIGN = "y <- t(x); group <- seq_len(nrow(x)) %% 2; X <- cbind(one = 1, group)"
LRT = "glmLRT(glmFit(estimateDisp(calcNormFactors(DGEList(y)), X), X), coef = 2)"

COXPH = in_r(
    "survival",
    """for (j in seq_len(ncol(x))) coxph.fit(x[, j, drop = FALSE], y, NULL, NULL, NULL,
        control, NULL, "efron", NULL, resid = FALSE)""",
    with_survival,
    f"{SURVIVAL}; control <- coxph.control()",
    "R coxph.fit, in a loop",
)
COXPH_CROSSED = in_r(
    "survival",
    """for (j in seq_len(ncol(x))) for (terms in 2:3)
        coxph.fit(cbind(x[, j], z, x[, j] * z)[, 1:terms], y, NULL, NULL, NULL,
        control, NULL, "efron", NULL, resid = FALSE)""",
    with_survival,
    f"{SURVIVAL}; control <- coxph.control(); z <- rnorm(nrow(x))",
    "R coxph.fit, with and without the term",
)
CRR = in_r(
    "cmprsk",
    "crr(x[, 1], x[, 2], x[, -(1:2)])",
    lambda d: np.column_stack([d.time, sheet(d).cause, d.x]),
)
MAXSTAT = in_r(
    "maxstat",
    'maxstat(y, x, smethod = "LogRank", pmethod = "condMC", B = 9999)',
    with_survival,
    SURVIVAL,
)
BRGLM = in_r(
    "brglm2",
    """for (j in 3:ncol(x))
        brglmFit(cbind(1, x[, c(1, j)]), x[, 2], family = binomial())""",
    with_survival,
    name="R brglm2, in a loop",
)
DUPLICATES = in_r(
    "limma",
    """rho <- duplicateCorrelation(y, X, block = block)$consensus
    eBayes(lmFit(y, X, block = block, correlation = rho))""",
    setup="y <- t(x); block <- (seq_len(nrow(x)) - 1) %/% 3; X <- cbind(1, block %% 2)",
)
GLMNET = in_r("glmnet", 'cv.glmnet(x, y, family = "cox")', with_survival, SURVIVAL)
LIMMA = in_r("limma", "eBayes(lmFit(y, X))", lambda d: d.logs, DESIGN)
VOOM = in_r("limma", "eBayes(lmFit(voom(y, X), X))", setup=DESIGN)
EDGER = in_r("edgeR", LRT, setup=DESIGN)
EDGER_TWICE = in_r(
    "edgeR",
    f"""y <- y[filterByExpr(y, group = group), ]
    controls <- rank({LRT}$table$PValue) > 500
    X <- cbind(X, svd(scale(log1p(t(y[controls, ])), scale = FALSE), nu = 1, nv = 0)$u)
    {LRT}""",
    setup=DESIGN,
    name="R edgeR, twice, with RUVg's decomposition",
)
REMOVE_BATCH = in_r(
    "limma", "removeBatchEffect(y, seq_len(nrow(x)) %% 5, design = X)", setup=DESIGN
)
SVA = in_r("sva", "ComBat(y, seq_len(nrow(x)) %% 5, X)", setup=DESIGN)
CORPCOR = in_r("corpcor", "pcor.shrink(x, verbose = FALSE)")
GLASSO = in_r("glasso", "glasso(cor(x), 0.3, penalize.diagonal = FALSE)")
GLASSO_FAST = in_r("glassoFast", "glassoFast(cor(x), 0.3 * (1 - diag(ncol(x))))")
GLMGAMPOI = in_r(
    "glmGamPoi", "test_de(glm_gp(y, X, on_disk = FALSE), c(0, 1))", setup=DESIGN
)
CONSENSUS = in_r(
    "ConsensusClusterPlus",
    "ConsensusClusterPlus(t(x), maxK = 3, reps = 100, seed = 1)",
    setup="pdf(NULL)",
)


def ranks_and_sets(d):
    """Pairs in rows: each gene's score beside 0, then each member beside its set."""
    members = [
        np.c_[d.ranks.index.get_indexer(genes) + 1, np.full(len(genes), number)]
        for number, genes in enumerate(d.sets.values(), start=1)
    ]
    return np.vstack([np.c_[d.ranks, 0 * d.ranks], *members])


FGSEA = in_r(
    "fgsea",
    "fgsea(sets, ranks, BPPARAM = BiocParallel::SerialParam())",
    ranks_and_sets,
    """ranks <- x[x[, 2] == 0, 1]; names(ranks) <- seq_along(ranks)
    sets <- split(as.character(x[x[, 2] > 0, 1]), x[x[, 2] > 0, 2])""",
)
WGCNA = in_r(
    "WGCNA",
    """d <- 1 - TOMsimilarity(adjacency(x, power = 6), verbose = 0)
    tree <- fastcluster::hclust(as.dist(d), "average")
    labels <- cutreeDynamic(tree, distM = d, deepSplit = 2, minClusterSize = 20,
                            pamRespectsDendro = FALSE, verbose = 0)
    mergeCloseModules(x, labels, cutHeight = 0.25, verbose = 0)""",
)
PYWGCNA = in_other_python("PyWGCNA", "pywgcna")
ADELIE = in_other_python("adelie", "adelie", with_survival)
PGMPY = in_other_python("pgmpy", "pgmpy")


def program(name):
    return partial(Program, name)


def package(name):
    return partial(Peer, name)


@program("R metafor, in a loop over 1% of the genes, times 100")
def metafor(d):
    loop = "for (j in seq_len(ncol(x))) try(rma(x[1:4, j], x[5:8, j]), silent = TRUE)"
    some = in_r("metafor", loop, lambda d: np.vstack([d.y, d.v])[:, ::100])
    seconds = some.prepare(d)
    return seconds and 100 * seconds


@program("PLINK 2")
def plink(d):
    if not shutil.which("plink2"):
        return None
    files = ["--bfile", d.stem, "--covar", f"{d.stem}.cov", "--out", d.stem]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = ["plink2", *files, "--glm", "hide-covar", "--threads", "1"]
    subprocess.run(command, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


@program("MLINK")
def mlink(d):
    from bench_families import mlink

    return mlink(d.pedigree, d.model)[1] if shutil.which("mlink") else None


@package("inmoose")
def inmoose(d):
    from inmoose.pycombat import pycombat_norm

    groups = pd.DataFrame({"group": d.groups.to_numpy()})
    return partial(pycombat_norm, d.x.to_numpy().T.copy(), d.batch.to_numpy(), groups)


@package("pymare")
def pymare(d):
    from pymare.estimators import VarianceBasedLikelihoodEstimator

    peer = VarianceBasedLikelihoodEstimator(method="REML")
    return partial(peer.fit, d.y.to_numpy(), d.v.to_numpy(), np.ones((len(d.y), 1)))


@package("GSEApy")
def ssgsea(d):
    import gseapy

    options = {"min_size": 1, "max_size": 1000, "threads": 1, "outdir": None}
    return partial(gseapy.ssgsea, d.x.T, d.sets, **options)


@package("lifelines")
def kaplan_meier(d):
    from lifelines import KaplanMeierFitter

    groups = [d.groups == each for each in (0, 1)]
    return lambda: [KaplanMeierFitter().fit(d.time[g], d.event[g]) for g in groups]


@package("lifelines")
def logrank(d):
    from lifelines.statistics import multivariate_logrank_test

    return partial(multivariate_logrank_test, d.time, d.groups, d.event)


@package("lifelines")
def cox(d):
    from lifelines import CoxPHFitter
    from lifelines.statistics import proportional_hazard_test

    table = sheet(d).drop(columns="cause")
    return lambda: proportional_hazard_test(
        CoxPHFitter().fit(table, "time", "event"), table
    )


@package("snfpy")
def snfpy(d):
    import peers

    return partial(peers.snfpy, d.cohort, 3)


@package("snfpy")
def snfpy_steps(d):
    import peers

    return partial(peers.snfpy_step, d.arrays, 3)


@package("pymaftools")
def interactions(d):
    from pymaftools import PivotTable
    from pymaftools.plot.wes import somatic_interactions

    return partial(somatic_interactions, PivotTable(d.x.T.astype(bool)))


def _arrow_table(path, **columns):
    """pyarrow on one thread, told the layout, up to a DataFrame."""
    from pyarrow import csv

    table = csv.read_csv(
        path,
        csv.ReadOptions(use_threads=False),
        csv.ParseOptions(delimiter="\t"),
        csv.ConvertOptions(**columns),
    )
    return table.to_pandas(use_threads=False)


def _polars():
    os.environ["POLARS_MAX_THREADS"] = "1"
    import polars

    return polars


@package("polars")
def read_polars(d):
    return lambda: _polars().read_csv(d.path, separator="\t").to_pandas()


@package("polars")
def calls_polars(d):
    return lambda: _table_of_calls(
        _polars().read_csv(d.path, separator="\t", columns=CALLS).to_pandas()
    )


@package("pyarrow")
def read_arrow(d):
    samples = pd.read_csv(d.path, sep="\t", nrows=0).columns[1:]
    return partial(_arrow_table, d.path, column_types=dict.fromkeys(samples, "double"))


CALLS = ["Tumor_Sample_Barcode", "Hugo_Symbol", "Variant_Classification", "FILTER"]


def _table_of_calls(calls):
    calls = calls[~calls[CALLS[2]].isin(["Silent", "Intron"])]
    return calls.groupby(CALLS[:2]).size().unstack(fill_value=0) > 0


@package("pyarrow")
def calls_arrow(d):
    return lambda: _table_of_calls(_arrow_table(d.path, include_columns=CALLS))
