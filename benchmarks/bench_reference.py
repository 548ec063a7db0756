"""Accuracy and error rates of choosing normals and of the signature."""

import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from measure import (
    SHARED,
    cpu_seconds,
    first_and_warm,
    run_parts,
    show,
)
from sklearn.metrics.pairwise import cosine_similarity

import rare_omics as ro
from rare_omics.reference.autoencoder import train

DATA = SHARED / "data"
# The GTEx tissues that match each tissue of the Atlas, as patterns (model-labelled).
IN_GTEX = {
    "adipose_tissue": "Adipose",
    "adrenal_gland": "Adrenal",
    "bone_marrow": "Blood",
    "breast": "Breast",
    "cerebellum": "Brain",
    "cervix": "Cervix",
    "colon": "Colon",
    "endometrium": "Uterus",
    "esophagus": "Esophagus",
    "fallopian_tube": "Fallopian",
    "kidney": "Kidney",
    "liver": "Liver",
    "lung": "Lung",
    "ovary": "Ovary",
    "pancreas": "Pancreas",
    "prostate": "Prostate",
    "salivary_gland": "Salivary",
    "skin": "Skin",
    "spleen": "Spleen",
    "stomach": "Stomach",
    "testis": "Testis",
    "thyroid_gland": "Thyroid",
    "urinary_bladder": "Bladder",
}


def pools():
    """The cancers, and each pool of tissues with its right answers."""
    cancers, atlas, origins = ro.reference.tissue_medians()
    found = {"Atlas": (atlas, origins)}
    if (path := DATA / "gtex_medians" / "gtex_v7_median_tpm.tsv.gz").exists():
        gtex = pd.read_csv(path, sep="\t", index_col=0).filter(
            regex="^(?!Cells)", axis=0
        )
        patterns = {
            cancer: "|".join(IN_GTEX[each] for each in tissues if each in IN_GTEX)
            for cancer, tissues in origins.items()
        }
        answers = {
            cancer: gtex.index[gtex.index.str.contains(pattern)]
            for cancer, pattern in patterns.items()
            if pattern
        }
        found["GTEx"] = (np.log2(gtex + 1), answers)
    return cancers, found


def pick(cancer, pool, features):
    return ro.reference.select(
        cancer, pool, pool.index, features=features, outliers=None
    )


def hits(rankings, answers):
    right = np.array([rankings[name][:3].isin(answers[name]) for name in answers])
    return {
        "of": len(right),
        "first": right[:, 0].sum(),
        "top 3": right.any(axis=1).sum(),
    }


def origin():
    cancers, found = pools()
    rows = []
    for name, (pool, answers) in found.items():
        for features in ("contrast", "genes"):
            rankings = {
                cancer: pick(cancers.loc[[cancer]], pool, features).table.index
                for cancer in answers
            }
            rows.append({"pool": name, "features": features} | hits(rankings, answers))
    show("The tissue of origin", rows)


def cut_offs(cases):
    """The widest firm grades that are each right in nine tenths of these cases."""
    ranked = cases.sort_values("adequacy")
    low, high = (~ranked["right"]).expanding(), ranked["right"][::-1].expanding()
    scores = ranked["adequacy"]
    return scores[low.mean() >= 0.9].max(), scores[high.mean()[::-1] >= 0.9].min()


def adequacy():
    """Each cancer, with and without its tissues, is graded by the others' cut-offs."""
    cancers, found = pools()
    rows = []
    for name, (pool, answers) in found.items():
        for cancer, tissues in answers.items():
            for offered in (pool, pool.drop(tissues)):
                choice = pick(cancers.loc[[cancer]], offered, "contrast")
                right = choice.site in list(tissues)
                rows.append((name, cancer, right, choice.adequacy, choice.verdict))
    cases = pd.DataFrame(rows, columns="pool cancer right adequacy shipped".split())
    for cancer, own in cases.groupby("cancer"):
        low, high = cut_offs(cases[cases["cancer"] != cancer])
        sides = [own["adequacy"] <= low, own["adequacy"] >= high]
        grades = np.select(sides, ["not adequate", "adequate"], "uncertain")
        cases.loc[own.index, "held out"] = grades
    for way in ("held out", "shipped"):
        counts = cases.groupby(way)["right"].agg(cases="size", right_tissue="sum")
        show(f"Grades, with cut-offs {way}", counts.reset_index().to_dict("records"))
    print("Cut-offs from all the cancers:", cut_offs(cases))


def encoders():
    cancers, found = pools()
    rows = []
    for name, (pool, answers) in found.items():
        for method in ("pca", "autoencoder"):
            trained = ro.reference.encoder(
                pd.concat([cancers, pool], join="inner"), method
            )
            cosines = cosine_similarity(*map(trained.transform, (cancers, pool)))
            order = (pool.index[np.argsort(-row)] for row in cosines)
            rankings = dict(zip(cancers.index, order, strict=True))
            rows.append({"pool": name, "features": method} | hits(rankings, answers))
    show("The tissue of origin by encoded features", rows)


@cache
def cohorts():
    folder = DATA / "gtex_tcga_counts"
    counts = pd.read_parquet(folder / "counts.parquet").set_index("sample")
    return counts, pd.read_csv(folder / "samples.tsv.gz", sep="\t", index_col=0)


def group(kind, cohort=None):
    counts, sheet = cohorts()
    wanted = sheet[
        (sheet["group"] == kind) & (sheet["cohort"].eq(cohort) | (not cohort))
    ]
    return counts.loc[wanted.index]


def samples():
    counts, sheet = cohorts()
    rows = []
    for name, pool in (
        ("GTEx", group("gtex_normal")),
        ("GTEx and adjacent", counts[sheet["group"].ne("tumor")[counts.index]]),
    ):
        for cancer in ("KICH", "CHOL", "READ"):
            choice = ro.reference.select(group("tumor", cancer), pool, sheet["site"])
            facts = ("site", "margin", "stability", "adequacy", "verdict")
            rows.append(
                {"pool": name, "cancer": cancer}
                | {fact: getattr(choice, fact) for fact in facts}
            )
    show("Single samples", rows)


def agreement(draws=10):
    tumors, adjacent = group("tumor", "KICH"), group("adjacent_normal", "KICH")
    pool, sites = group("gtex_normal"), cohorts()[1]["site"]
    found = {}
    for strategy, seeds in (
        ("top_site", 1),
        ("quartile", 1),
        ("top_n", 1),
        ("random", 3),
    ):
        for seed in range(seeds):
            chosen = ro.reference.select(
                tumors, pool, sites, strategy=strategy, random_state=seed
            ).samples
            found[f"{strategy} {seed}"] = ro.reference.signature(
                tumors, pool.loc[chosen]
            )
    truth = ro.reference.signature(tumors, adjacent)
    table = ro.reference.concordance(found, truth).table
    columns = ["genes", "correlation", "sign_agreement", "jaccard"]
    show(
        "KICH, against adjacent normals",
        table[columns].reset_index().to_dict("records"),
    )

    rng, rows = np.random.default_rng(1), []
    kidney = pool.loc[ro.reference.select(tumors, pool, sites).samples]
    # One list of genes for both sides: three samples alone pass a laxer filter.
    genes = truth.universe
    for _ in range(draws):
        few = adjacent.sample(3, random_state=rng)
        held_out = ro.reference.signature(tumors, adjacent.drop(few.index)).table
        fits = {
            "three alone": ro.reference.signature(tumors, few),
            "with GTEx": ro.reference.signature(tumors, kidney, adjacent=few),
        }
        estimates = pd.DataFrame({name: fits[name].table["estimate"] for name in fits})
        estimates = estimates.loc[genes].dropna()
        rows.append(estimates.corrwith(held_out["estimate"], method="spearman"))
    rows = pd.DataFrame(rows)
    wins = (rows["with GTEx"] > rows["three alone"]).sum()
    show(
        "Three adjacent normals, against the other 22",
        [{**rows.mean(), "draws": draws, "better in": wins}],
    )


def recall(draws=5):
    tumors, adjacent = group("tumor", "KICH"), group("adjacent_normal", "KICH")
    kidney, rng, rows = group("gtex_normal", "kidney"), np.random.default_rng(3), []
    for count in (0, 1, 3):
        for _ in range(draws if count else 1):
            few = adjacent.sample(count, random_state=rng)
            rest, own = adjacent.drop(few.index), few if count else None
            found, truth, null = (
                {*fit.up, *(f"-{gene}" for gene in fit.down)}
                for fit in (
                    ro.reference.signature(tumors, kidney, own),
                    ro.reference.signature(tumors, rest),
                    ro.reference.signature(rest, kidney, own),
                )
            )
            both = len(found & truth)
            shares = {"precision": both / len(found), "recall": both / len(truth)}
            rows.append(
                {
                    "adjacent": count,
                    "genes": len(found),
                    **shares,
                    "no disease": len(null),
                }
            )
    means = pd.DataFrame(rows).groupby("adjacent").mean().reset_index()
    show(
        "KICH and GTEx, judged by the other adjacent normals", means.to_dict("records")
    )


def levels(repeats=40):
    rng, rows = np.random.default_rng(2), []
    rectal, kidney = group("tumor", "READ"), group("adjacent_normal", "KIRC")
    gtex = group("gtex_normal", "kidney")

    def split(table, size):
        drawn = table.sample(size, random_state=rng)
        return drawn[::2], drawn[1::2]

    def healthy():
        drawn = kidney.sample(33, random_state=rng)
        return drawn[3:], gtex, drawn[:3]

    for name, draw in {
        "rectal tumours, 10 against 10": partial(split, rectal, 20),
        "rectal tumours, 30 against 30": partial(split, rectal, 60),
        "TCGA kidney against GTEx": lambda: healthy()[:2],
        "the same, with 3 adjacent": healthy,
    }.items():
        fits = []
        for _ in range(repeats):
            genes = rng.choice(gtex.columns, 1500, replace=False)
            fits.append(ro.reference.signature(*(each[genes] for each in draw())))
        p = pd.concat([fit.table["p"] for fit in fits]).dropna()
        rows.append(
            {
                "null": name,
                "% p < 0.05": 100 * (p < 0.05).mean(),
                "% p < 0.001": 100 * (p < 0.001).mean(),
                "% in signature": 100 * sum(len(f.up + f.down) for f in fits) / len(p),
                "runs with RUVg": sum(fit.factors.shape[1] for fit in fits),
            }
        )
    show(f"No disease, {repeats} runs each", rows)


def autoencoder():
    rng, rows = np.random.default_rng(5), []
    square = rng.standard_normal((2000, 2000), dtype=np.float32)
    for size, genes in ((1600, 5000), (1600, 20_000)):
        x = rng.standard_normal((size, genes), dtype=np.float32)
        fit = partial(train, x, (256, 64), device="cpu")
        with warnings.catch_warnings(action="ignore", category=ro.ConvergenceWarning):
            first, one = first_and_warm(partial(fit, epochs=1), 1)
            epoch = (cpu_seconds(partial(fit, epochs=5)) - one) / 4
        rate = 2 * 2000**3 / first_and_warm(lambda: square @ square)[1]
        # Two products a layer going back, but one for the first; one going forward.
        outer, inner = genes * 256, 256 * 64
        flops = 2 * size * (0.8 * (5 * outer + 6 * inner) + 0.2 * 2 * (outer + inner))
        rows.append(
            {"samples": size, "genes": genes, "first s": first, "s / epoch": epoch}
            | {"GFLOP/s": flops / epoch / 1e9, "machine": rate / 1e9}
            | {"share": flops / epoch / rate}
        )
    show("Autoencoder against NumPy's float32 matrix product", rows)


if __name__ == "__main__":
    run_parts(
        origin,
        adequacy,
        encoders,
        autoencoder,
        samples,
        agreement,
        recall,
        levels,
        shared=(
            samples,
            agreement,
            recall,
            levels,
        ),
    )
