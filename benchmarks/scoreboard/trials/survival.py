"""The survival tests."""

from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from bench_clinical import followed, patients
from cohorts import mutations, read

import rare_omics as ro
from scoreboard.nulls import Trial
from scoreboard.trials.cohorts import cohort


def small_group(n, rng, planted):
    group = np.arange(n) % 5 == 0
    return cohort(n, rng, 1, planted * group * 7 / n**0.5)


def logrank(drawn, **options):
    sheet = drawn.sheet
    return ro.survival.logrank(
        sheet.time, sheet.event, sheet.batch == 0, **options
    ).p_value


def genes(n, rng, planted, carriers=False, size=8, loading=1.5):
    """A tenth of the genes follow a hidden cause of death."""
    cause = rng.normal(size=n)
    drawn = cohort(n, rng, 200, planted * cause * size / n**0.5)
    drawn.true = drawn.x.columns[:20]
    drawn.x[drawn.true] += planted * loading * cause[:, None]
    if carriers:
        drawn.x = drawn.x > drawn.x.quantile(0.95)
    return drawn


def cox_scan(drawn, **options):
    sheet = drawn.sheet
    return ro.survival.cox_scan(
        drawn.x, sheet.time, sheet.event, sheet.age, **options
    ).table


def predictive(n, rng, planted):
    """A tenth of the genes are prognostic. If planted, the arm changes their effect."""
    cause, arm = rng.normal(size=n), np.arange(n) % 2
    drawn = cohort(n, rng, 100, cause * (0.5 + planted * (arm - 0.5) * 16 / n**0.5))
    drawn.true, drawn.sheet["arm"] = drawn.x.columns[:10], arm
    drawn.x[drawn.true] += 1.5 * cause[:, None]
    return drawn


def interaction(drawn, **options):
    sheet = drawn.sheet
    given = drawn.x, sheet.time, sheet.event, sheet[["age", "arm"]]
    return ro.survival.cox_scan(*given, formula="age + feature * arm", **options).table


@cache
def sarcomas(layer):
    """A real layer, and the patients' survival and age."""
    x = mutations("sarc") if layer == "mutations" else read("sarc/protein_rppa.tsv.gz")
    names = {
        "OS.time": "time",
        "OS": "event",
        "age_at_initial_pathologic_diagnosis": "age",
    }
    sheet = (
        read("sarc/clinical.tsv.gz").rename(columns=names)[[*names.values()]].dropna()
    )
    return x.loc[x.index.intersection(sheet.index)], sheet


def real_features(n, rng, planted, layer):
    """Real features with shuffled survival. A tenth are dealt by time of death."""
    x, sheet = sarcomas(layer)
    x = x.sample(n, random_state=rng)
    if layer == "mutations":
        x = x[x.sum().nlargest(100).index]
    sheet = sheet.sample(n, random_state=rng).set_axis(x.index)
    true = x.columns[: x.shape[1] // 10]
    risk = (sheet["event"] - sheet["time"].rank(pct=True)).to_numpy()
    for name in true[: planted * len(true)]:
        size = 8 / (n if layer == "proteins" else 2 * x[name].sum()) ** 0.5
        order = np.argsort(size * risk + rng.normal(size=n))
        x[name] = np.sort(x[name])[order.argsort()]
    return SimpleNamespace(x=x, sheet=sheet, true=true)


def two_arms(n, rng, planted):
    """Two fifths have the event. Age matters, and stage does not."""
    sheet, effect = patients(rng, n), planted * 8 / n**0.5
    death = rng.exponential(np.exp(-0.5 * sheet["age"] - effect * sheet["arm"]))
    return SimpleNamespace(
        sheet=followed(sheet, death, rng, round(0.4 * n)), effect=effect
    )


def competing(n, rng, planted):
    """Some of those who never have the event have another."""
    sheet = two_arms(n, rng, planted).sheet
    other = (sheet["event"] == 0) & (rng.random(n) < 0.3)
    sheet["time"] *= np.where(other, rng.random(n), 1)
    return SimpleNamespace(sheet=sheet.assign(cause=sheet["event"] + 2 * other))


def cox(drawn, **options):
    return ro.survival.cox(drawn.sheet, "age + arm + stage", **options).table.loc[
        ["arm"]
    ]


def fine_gray(drawn, **options):
    return ro.survival.fine_gray(drawn.sheet, "age + arm", **options).table.loc[["arm"]]


def three_patients(n, rng, planted):
    """As `competing`, but one arm has only three patients."""
    sheet = competing(2 * n, rng, planted).sheet
    arms = sheet[sheet["arm"] == 1].head(3), sheet[sheet["arm"] == 0].head(n - 3)
    return SimpleNamespace(sheet=pd.concat(arms))


def gray(drawn, **options):
    inputs = (drawn.sheet[name] for name in ("time", "cause", "arm"))
    settings = {"permutations": 199, "random_state": drawn.seed} | options
    return ro.survival.cumulative_incidence(*inputs, **settings).tests["p"].get(1, 1.0)


def rmst(drawn, **options):
    inputs = (drawn.sheet[name] for name in ("time", "event", "arm"))
    horizon = drawn.sheet["time"].quantile(0.8)
    return ro.survival.rmst(*inputs, horizon, **options).differences


def cutpoint(drawn, row=0):
    sheet = drawn.sheet
    marker = sheet["arm"] + np.random.default_rng(drawn.seed).random(len(sheet))
    settings = {"permutations": 399, "random_state": drawn.seed}
    return ro.survival.cutpoint(
        sheet["time"], sheet["event"], marker, **settings
    ).table.iloc[[row]]


SMALL = {"sizes": (30, 100), "cohorts": 400}
CUMINC = {"cuminc": partial(gray, method="chi_square")}
COX = {
    "Wald test": partial(cox_scan, test="wald"),
    "likelihood-ratio test": partial(cox_scan, test="likelihood_ratio"),
}
ROWS = [
    Trial(
        "survival.logrank",
        small_group,
        lambda d: logrank(d, permutations=999, random_state=d.seed),
        {"chi-square log-rank": partial(logrank, method="chi_square")},
        cohorts=400,
    ),
    Trial("survival.cox_scan", genes, cox_scan, COX),
    Trial(
        "survival.cox_scan, 5% carriers",
        partial(genes, carriers=True, size=16, loading=4),
        cox_scan,
        COX,
        sizes=(60, 200),
    ),
    Trial(
        "survival.cox_scan, an interaction",
        predictive,
        interaction,
        {"Wald test": partial(interaction, test="wald")},
        sizes=(60, 200),
    ),
    *(
        Trial(
            f"survival.cox_scan, sarcoma {layer}",
            partial(real_features, layer=layer),
            cox_scan,
            COX,
            sizes=(60, 200),
        )
        for layer in ("proteins", "mutations")
    ),
    Trial(
        "survival.cox", two_arms, cox, {"Wald test": partial(cox, firth=False)}, **SMALL
    ),
    Trial(
        "survival.fine_gray",
        competing,
        fine_gray,
        {"crr": partial(fine_gray, firth=False)},
        **SMALL,
    ),
    Trial("survival.cumulative_incidence", competing, gray, CUMINC, **SMALL),
    Trial(
        "survival.cumulative_incidence, a group of 3",
        three_patients,
        gray,
        CUMINC,
        sizes=(30,),
        cohorts=400,
    ),
    Trial(
        "survival.rmst",
        competing,
        rmst,
        {"Wald test": partial(rmst, method="wald")},
        **SMALL,
    ),
    Trial(
        "survival.cutpoint",
        two_arms,
        cutpoint,
        {"naive log-rank": partial(cutpoint, row=1)},
        sizes=(30, 100),
    ),
]
