"""Level, coverage and bias of the clinical analyses with 30 patients and 12 events."""

import warnings
from collections import defaultdict

import numpy as np
import pandas as pd
from measure import run_parts, show
from scipy.special import expit

import rare_omics as ro
from rare_omics import survival

RUNS = 1000
warnings.simplefilter("ignore", ro.ConvergenceWarning)


def patients(rng, n=30):
    columns = {"age": rng.normal(size=n), "arm": np.arange(n) % 2}
    return pd.DataFrame(columns).assign(
        stage=rng.permutation(np.resize(["I", "II", "III"], n)),
        rare=rng.permutation(n) < 3,
    )


def followed(sheet, death, rng, events=12):
    """Follow everyone for just long enough to see so many events."""
    end = rng.uniform(0.4, 1, len(sheet))
    end *= np.sort(death / end)[events - 1] * 1.00001
    return sheet.assign(time=np.minimum(death, end), event=1 * (death < end))


def study(title, run, runs=RUNS):
    """`run(rng)` gives figures by (method, quantity). Show their means."""
    rng, found = np.random.default_rng(1), defaultdict(list)
    for _ in range(runs):
        try:
            figures = dict(run(rng))
        except ro.InputError:
            continue
        for key, value in figures.items():
            found[key].append(float(value))
    rows = defaultdict(dict)
    for (method, quantity), values in found.items():
        rows[quantity] |= {"": quantity, method: np.mean(values)}
    rows = list(rows.values())
    show(f"{title} ({len(values)} cohorts)", rows)


def covers(row, truth):
    return row["ci_low"] <= truth <= row["ci_high"]


def cox():
    def run(rng, n=30, events=12):
        sheet = patients(rng, n)
        risk = 0.5 * sheet["age"] + np.log(3) * sheet["arm"]
        sheet = followed(sheet, rng.exponential(np.exp(-risk)), rng, events)
        for method, firth in ("default", None), ("coxph", False):
            fit = survival.cox(sheet, "age + arm + stage", firth=firth)
            rare = survival.cox(sheet, "age + arm + rare", firth=firth)
            arm = fit.table.loc["arm"]
            yield (method, "level, one level"), fit.table["p"]["stage[II]"] <= 0.05
            yield (method, "level, whole term"), fit.terms["p"]["stage"] <= 0.05
            yield (method, "level, 3 carriers"), rare.terms["p"]["rare"] <= 0.05
            drift = fit.proportional_hazards["p"]
            yield (method, "level, proportional hazards"), drift["arm"] <= 0.05
            yield (method, "level, the global test of it"), drift["GLOBAL"] <= 0.05
            yield (method, "coverage of a ratio of 3"), covers(arm, np.log(3))
            yield (method, "estimate of log 3 = 1.10"), min(arm["estimate"], 5)
            yield (method, "power for it"), arm["p"] <= 0.05

    study("Cox regression, 30 patients and 12 events", run)
    study("Cox regression, 100 patients and 40 events", lambda rng: run(rng, 100, 40))


def clusters():
    def run(rng):
        family = np.arange(30) // 2
        sheet = patients(rng).assign(family=family, arm=family % 2)
        frailty = rng.gamma(1, 1, 15)[family]
        sheet = followed(sheet, rng.exponential(1 / frailty), rng)
        for method, firth in ("default", None), ("coxph", False):
            p = survival.cox(sheet, "age + arm", cluster="family", firth=firth).table[
                "p"
            ]
            yield (method, "level, within clusters"), p["age"] <= 0.05
            yield (method, "level, between clusters"), p["arm"] <= 0.05

    study("Cox regression, 15 pairs", run)


def competing():
    def run(rng):
        sheet, (own, other) = patients(rng), rng.exponential([1, 2], (30, 2)).T
        end = rng.uniform(0.3, 1.3, 30)
        sheet["time"] = np.minimum(np.minimum(own, other), end)
        sheet["cause"] = (sheet["time"] < end) * (1 + (other < own))
        inputs = sheet["time"], sheet["cause"]
        for name in "arm", "stage", "rare":
            p = survival.cumulative_incidence(*inputs, sheet[name]).tests["p"][1]
            yield ("default", f"Gray's test, by {name}"), p <= 0.05
        row = survival.cumulative_incidence(*inputs).at(0.5).iloc[0]
        yield ("default", "incidence covered"), covers(row, (1 - np.exp(-0.75)) / 1.5)
        for method, firth in ("default", None), ("crr", False):
            fit = survival.fine_gray(sheet, "age + arm + rare", firth=firth)
            for term, p in fit.terms["p"].items():
                yield (method, f"Fine-Gray level, {term}"), p <= 0.05
            drift = fit.proportional_hazards["p"]["age"]
            yield (method, "level, proportional hazards"), drift <= 0.05

    study("Competing risks, about 12 events of interest", run)


def curves():
    def run(rng):
        arm, end = np.arange(30) % 2, rng.uniform(0.3, 0.8, 30)
        death, horizon = rng.exponential(size=30), 0.5
        inputs, mean = (np.minimum(death, end), death < end), 1 - np.exp(-horizon)
        sooner = death / np.where(arm, 3, 1) * 1.7
        gap = (1 - np.exp(-horizon / 1.7 * 3)) * 1.7 / 3 - (
            1 - np.exp(-horizon / 1.7)
        ) * 1.7
        for method in "welch", "wald":
            found = survival.rmst(*inputs, arm, horizon, method=method)
            yield (method, "RMST level"), found.differences["p"][1] <= 0.05
            yield (method, "RMST covered"), covers(found.table.iloc[0], mean)
            found = survival.rmst(*inputs, np.arange(30) < 8, horizon, method=method)
            yield (
                (method, "RMST level, 8 against 22"),
                found.differences["p"].iloc[0] <= 0.05,
            )
            found = survival.rmst(
                np.minimum(sooner, end), sooner < end, arm, horizon, method=method
            )
            yield (method, "difference covered"), covers(found.differences.iloc[0], gap)
            yield (method, "RMST power"), found.differences["p"][1] <= 0.05
        row = survival.kaplan_meier(*inputs, arm).at(0.4).iloc[0]
        yield ("welch", "survival at a time covered"), covers(row, np.exp(-0.4))

    study("Restricted means, about 12 events", run)


def cutpoint():
    def run(rng, n=30, events=12):
        sheet = patients(rng, n)
        for name, effect in (
            ("no effect", 0),
            ("ratio 3", np.log(3)),
            ("ratio 6", np.log(6)),
        ):
            risk = effect * (sheet["age"] > 0)
            rows = followed(sheet, rng.exponential(np.exp(-risk)), rng, events)
            inputs = rows["time"], rows["event"], rows["age"]
            table = survival.cutpoint(*inputs, permutations=199).table
            for method, row in table.iterrows():
                yield (method, f"{name}: p <= 0.05"), row["p"] <= 0.05
                yield (method, f"{name}: covered"), covers(row, effect)
                size = row["estimate"] if effect else abs(row["estimate"])
                yield (method, f"{name}: size of log ratio"), size

    study("Cut-points, 30 patients and 12 events", run)
    study("Cut-points, 100 patients and 50 events", lambda rng: run(rng, 100, 50), 400)


def logistic():
    def run(rng):
        age = rng.normal(size=30)
        responded = (age + rng.logistic(size=30)).argsort().argsort() >= 18
        features = {"normal": rng.normal(size=(30, 200))}
        features |= {
            f"{k} carriers": rng.random((30, 200)).argsort(0) < k for k in (3, 10)
        }
        for name, x in features.items():
            table = ro.differential.logistic_scan(pd.DataFrame(x), responded, age).table
            yield ("default", f"{name}: level"), (table["p"] <= 0.05).mean()
            yield ("default", f"{name}: below 0.001"), (table["p"] <= 0.001).mean()
            inside = (table["ci_low"] <= 0) & (table["ci_high"] >= 0)
            yield ("default", f"{name}: covered"), inside.mean()
            yield ("default", f"{name}: median estimate"), table["estimate"].median()
        x = pd.DataFrame(rng.normal(size=(30, 1)))
        responded = rng.random(30) < expit(x[0] + 0.5 * age - 0.5)
        row = ro.differential.logistic_scan(x, responded, age).table.iloc[0]
        yield ("default", "log ratio of 1: covered"), covers(row, 1)
        yield ("default", "log ratio of 1: estimate"), row["estimate"]

    study("Logistic scan, 12 responders of 30", run, 300)


if __name__ == "__main__":
    run_parts(cox, clusters, competing, curves, cutpoint, logistic)
