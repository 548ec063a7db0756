"""Accuracy of transfer, and error rates of prognosis, validate and held-out markers."""

import cohorts
import numpy as np
import pandas as pd
from measure import SHARED, cpu_seconds, rate, run_parts, show
from scipy.stats import chi2

import rare_omics as ro
from rare_omics.simulate import Layer
from rare_omics.subtypes._characterise.prognosis import added_value, hazard_ratios
from rare_omics.survival.cox_fitting import bartlett_factor
from rare_omics.survival.cox_solver import RiskSets


def as_array(table, rng, share=0.5, noise=0.5):
    """Another platform: some of the genes, each with its own noise, gain and bend."""
    table = table.sample(frac=share, axis=1, random_state=rng)
    z = (table - table.mean()) / table.std() + rng.normal(0, noise, table.shape)
    bent = np.exp(z * rng.uniform(0.1, 0.6, z.shape[1]))
    return bent * rng.uniform(0.5, 3, z.shape[1]) + rng.normal(0, 2, z.shape[1])


def classifiers():
    """Balanced accuracy in 10-fold cross-validation, against tuned peers."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
    from sklearn.neighbors import NearestCentroid

    peers = {
        "PAM": (NearestCentroid(), {"shrink_threshold": [None, 0.5, 1, 2, 3]}),
        "ridge": (LogisticRegression(class_weight="balanced"), {"C": [1e-3, 0.03, 1]}),
    }
    cases = [("ACC", "rna"), ("ACC", "mirna")]
    if SHARED.is_dir():
        cases += [("BRCA", "expression"), ("BRCA", "mirna"), ("SARC", "protein")]
    rows = []
    for name, layer in cases:
        cohort, labels = cohorts.real(name)
        learnt = ro.subtypes.transfer(cohort, labels, layer)
        sure = learnt.predictions.dropna(subset="subtype")
        row = {"cohort": name, "layer": layer, "ours": learnt.accuracy}
        row["assigned"] = len(sure) / len(learnt.predictions)
        row["right"] = (sure["subtype"] == sure["label"]).mean()
        row["s"] = cpu_seconds(lambda: ro.subtypes.transfer(cohort, labels, layer))  # noqa: B023
        x = cohort.normalised(layer).loc[learnt.predictions.index]
        x = ((x - x.mean()) / x.std()).dropna(axis=1, how="all").fillna(0).to_numpy()
        y = learnt.predictions["label"].cat.codes.to_numpy()
        folds = StratifiedKFold(10, shuffle=True, random_state=0)
        for peer, (model, grid) in peers.items():
            tuned = GridSearchCV(model, grid, scoring="balanced_accuracy", cv=3)
            guesses = []
            row[f"{peer} s"] = cpu_seconds(
                lambda: guesses.append(cross_val_predict(tuned, x, y, cv=folds))  # noqa: B023
            )
            row[peer] = balanced_accuracy_score(y, guesses[0])
        rows.append(row)
    show("Transfer within a cohort", rows)


def platforms(draws=4):
    """Train on 80 patients; assign others, as they are or from another platform."""
    rows = []
    for source in ("simulated", "BRCA")[: 1 + SHARED.is_dir()]:
        if source == "BRCA":
            cohort, truth = cohorts.real("BRCA")
            x = cohort.layers["expression"].loc[truth.index]
        for seed in range(draws):
            rng = np.random.default_rng(seed)
            if source == "simulated":
                layers = {"rna": Layer(features=1000, drivers=120)}
                cohort, truth, _ = ro.simulate.cohort(
                    340, 3, layers=layers, nuisance=0.5, random_state=seed
                )
                x = cohort.layers["rna"]
            x = x.sample(frac=1, random_state=rng)
            learnt, new = ro.subtypes.transfer(x[:80], truth), x[80:]
            commonest = truth[new.index] == truth.mode()[0]
            skewed = new[commonest | (rng.random(len(new)) < 0.12)]
            cases = {
                "same platform": new[:80],
                "same platform, five patients": new[:5],
                "same platform, one subtype": new[commonest],
                "another, half the genes": as_array(new[:80], rng),
                "another, a tenth of the genes": as_array(new[:80], rng, 0.1),
                "another, 80% one subtype": as_array(skewed, rng),
                "another, one subtype": as_array(new[commonest], rng),
                "noise": as_array(new[:80], rng, noise=100).rank(),
            }
            for case, table in cases.items():
                sure = learnt.predict(table).dropna()
                right = (sure.astype(object) == truth[sure.index]).sum()
                rows.append((source, case, len(table), len(sure), right))
    table = pd.DataFrame(rows, columns=["source", "case", "n", "assigned", "right"])
    table = table.groupby(["source", "case"], sort=False).sum()
    table["right"] /= table["assigned"]
    table["assigned"] /= table.pop("n")
    show("Transfer to new patients", table.reset_index().to_dict("records"))


def survival_study(rng, n, shares, covariates, follow_up):
    """Groups that go with a prognostic covariate; the first has its own follow-up."""
    z = rng.normal(size=(n, covariates))
    place = (z[:, 0] + rng.normal(size=n)).argsort().argsort() + 0.5
    labels = np.searchsorted(np.cumsum(shares) / np.sum(shares), place / n)
    death = rng.exponential(np.exp(-0.7 * z[:, 0]))
    end = rng.uniform(0, 1.8, n) * np.where(labels == 0, follow_up, 1)
    members = np.eye(len(shares))[labels, :-1]
    return RiskSets(np.minimum(death, end), death <= end), members, z / 5


def survival(draws=400):
    """False positives of `prognosis`; the coverage of its intervals in a tenth."""
    rows = []
    for n, shares, covariates, follow_up in [
        (30, [1, 1, 1], 2, 1),
        (60, [1, 1, 1, 1], 5, 1),
        (60, [4, 28, 28], 2, 1),
        (60, [6, 54], 2, 0.4),
    ]:
        ours, plain, covers, df = [], [], [], len(shares) - 1
        for seed in range(draws):
            rng = np.random.default_rng(seed)
            risk, members, z = survival_study(rng, n, shares, covariates, follow_up)
            if len(risk.deaths) < 2 * (df + covariates):  # prognosis refuses these
                continue
            statistic, p = added_value(risk, members, z)
            factor = bartlett_factor(len(risk.deaths), n, covariates + (df - 1) / 2)
            ours.append(p <= 0.05)
            plain.append(chi2.sf(statistic * factor, df) <= 0.05)
            if not seed % 10:
                limits = hazard_ratios(risk, members, z)
                covers += list((limits["ci_low"] < 0) & (limits["ci_high"] > 0))
        row = {"n": n, "groups": shares, "covariates": covariates, "follow": follow_up}
        row |= {"ours": rate(sum(ours), len(ours)), "plain LR": np.mean(plain)}
        rows.append(row | {"coverage": np.mean(covers)})
    show("Prognosis without an effect of the subtypes", rows)


def external_cohorts(rng, n, means):
    """External cohorts by name: patients' expected values of the markers."""
    k, p = means.shape
    line, far = means[0] - means[1], rng.normal(size=p) * (rng.random(p) < 0.3)
    flat = rng.uniform(-0.8, 0.8, (n, 1))
    return {
        "noise": np.zeros((n, p)),
        "Gaussian gradient": rng.normal(0, 0.5, (n, 1)) * line,
        "skewed gradient": rng.exponential(0.5, (n, 1)) * line,
        "flat gradient": flat * line,
        "flat, saturating gradient": np.clip(2 * flat * line + far, -1.5, 1.5),
        "every blend of the subtypes": rng.dirichlet(np.ones(k), n) @ means * 1.5,
        "other subtypes": 3 * (rng.random((n, 1)) < 0.5) * far,
        "the subtypes": means[rng.integers(k, size=n)],
        "the subtypes, but one": means[rng.integers(k - 1, size=n)],
    }


def reproduction(draws=40):
    """Verdicts of `validate`: 80 patients, then 60 from another platform."""
    rows = []
    for k in (2, 3):
        for seed in range(draws):
            rng = np.random.default_rng(seed)
            means = rng.normal(size=(k, 400)) * (np.arange(400) < 120) * 0.8
            labels = pd.Series(np.arange(80) % k)
            ours = ro.Cohort({"rna": pd.DataFrame(rng.normal(means[labels]))})
            for name, expected in external_cohorts(rng, 60, means).items():
                table = pd.DataFrame(rng.normal(expected), range(100, 160))
                table = as_array(table, rng)
                found = ro.subtypes.validate(
                    ours, labels, table, draws=99, random_state=seed
                )
                rows.append((name, k, found.p_value <= 0.05, found.verdict))
    table = pd.DataFrame(rows, columns=["external", "k", "claimed", "verdict"])
    by_kind = table.groupby(["external", "k"], sort=False)
    shares = by_kind["verdict"].value_counts(normalize=True).unstack(fill_value=0)
    shares["claimed"] = by_kind["claimed"].sum().map(lambda hits: rate(hits, draws))
    show("Reproduction", shares.reset_index().to_dict("records"))


def held_out_markers(draws=40):
    """Groups cut from noise: how often is any marker claimed at a 5% FDR?"""
    claims = []
    for seed in range(draws):
        x = pd.DataFrame(np.random.default_rng(seed).normal(size=(120, 200)))
        ours, cut = ro.Cohort({"rna": x[:60]}), x[:60].iloc[:, :4].sum(axis=1) > 0
        try:
            tested = ro.subtypes.markers(ours, cut, held_out=x[60:]).table["q"].min()
        except ro.InputError:  # the held-out patients all fell in one group
            tested = 1
        circular = ro.subtypes.markers(ours, cut, built_from=[]).table["q"].min()
        claims.append((tested <= 0.05, circular <= 0.05))
    row = zip(["held out", "in the same patients"], np.sum(claims, axis=0), strict=True)
    show("Markers of noise", [{name: rate(hits, draws) for name, hits in row}])


if __name__ == "__main__":
    run_parts(classifiers, platforms, survival, reproduction, held_out_markers)
