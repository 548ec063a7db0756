"""Accuracy of transfer, and error rates of prognosis, validate and held-out markers."""

import warnings
from collections import defaultdict
from functools import partial

import cohorts
import numpy as np
import pandas as pd
from measure import SHARED, cpu_seconds, rate, run_parts, show
from scipy.stats import chi2

import rare_omics as ro
from rare_omics.simulate import Layer
from rare_omics.subtypes._characterise.prognosis import added_value, hazard_ratios
from rare_omics.survival.cox_solver import RiskSets
from rare_omics.survival.fitting import bartlett_factor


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


def halves(cohort, seed):
    """The cohort's patients, split in two at random."""
    turn = np.random.default_rng(seed).permutation(len(cohort.patients))
    return (cohort.subset(cohort.patients[turn % 2 == each]) for each in (0, 1))


def verdict(*given):
    try:
        return ro.subtypes.validate(*given, draws=199).verdict
    except ro.InputError:
        return "refused"


def tally(title, rows):
    table = pd.DataFrame(rows, columns=["case", "cohort", "verdict"])
    counts = table.groupby("case", sort=False)["verdict"].value_counts()
    show(title, counts.unstack(fill_value=0).reset_index().to_dict("records"))
    return table


def real_reproduction(draws=3):
    """Verdicts on the panel: true pairs, and halves with true or false labels."""
    panel = {name: rest for name, *rest in cohorts.panel(fewest=0)}
    rows = []
    for pair in (("all_yeoh", "all_chiaretti"), ("medullo_cavalli", "medullo_rivero")):
        for first, second in (pair, pair[::-1]):
            (ours, labels), (theirs, known) = panel[first], panel[second]
            rows.append(("true pairs", first, verdict(ours, labels, theirs)))
            shared = theirs.subset(known.index[known.isin(labels)])
            found = verdict(ours, labels[labels.isin(known)], shared)
            rows.append(("true pairs, shared classes", first, found))
            for seed in range(5 * draws):
                shuffled = labels.sample(frac=1, random_state=seed).to_numpy()
                found = verdict(ours, pd.Series(shuffled, labels.index), theirs)
                rows.append(("pairs, shuffled labels", first, found))
    for name, (cohort, labels) in panel.items():
        for seed in range(draws * (len(labels) >= 30)):
            ours, theirs = halves(cohort, seed)
            coin = np.random.default_rng(seed).integers(2 + seed, size=len(labels))
            found = verdict(ours, pd.Series(coin, labels.index), theirs)
            rows.append(("halves, random labels", name, found))
            if labels.nunique() > 1:
                rows.append(
                    ("halves, true classes", name, verdict(ours, labels, theirs))
                )
            one = cohort.subset(labels.index[labels == labels.mode()[0]])
            if len(one.patients) >= 40:
                ours, theirs = halves(one, seed)
                x = ours.normalised(next(iter(ours.layers)))
                axes = np.linalg.svd((x - x.mean()).fillna(0), full_matrices=False).U
                cut = pd.Series(axes[:, seed % 2] > 0, x.index)
                rows.append(("one class, cut in two", name, verdict(ours, cut, theirs)))
    table = tally("Reproduction in real cohorts", rows)
    true = table[table["case"] == "halves, true classes"]
    by_cohort = true.groupby("cohort", sort=False)["verdict"].agg(", ".join)
    show("Halves with true classes", by_cohort.reset_index().to_dict("records"))


def cut_gradients(draws=60):
    """One simulated gradient in both cohorts, cut in two in the first."""
    rows = []
    for seed in range(draws):
        n = (30, 60, 120, 240)[seed % 4]
        for shape, draw in ro.simulate.GRADIENTS.items():
            rng = np.random.default_rng(seed)
            place = draw(rng, 2 * n)
            weights = rng.normal(size=300) * (rng.random(300) < 0.3)
            others = rng.normal(size=(2 * n, 4)) @ rng.normal(0, 0.4, (4, 300))
            x = pd.DataFrame(rng.normal(np.outer(place, weights) + others))
            cut = pd.Series(place[:n] > np.median(place))
            rows.append((shape, n, verdict(ro.Cohort({"rna": x[:n]}), cut, x[n:])))
        setting = cohorts.SATURATING[seed // 2 % len(cohorts.SATURATING)]
        ours, theirs = halves(cohorts.saturating(2 * n, *setting, seed), seed)
        cut = ro.subtypes.icluster(ours, 2)
        rows.append(("saturating", n, verdict(ours, cut, theirs)))
    tally("Gradients cut in two", rows)


def refusals(learnt, fit, new):
    """How many new samples the classifier and the fit call unlike the cohort."""
    n, table = len(new.patients), learnt.assign(new).table
    with warnings.catch_warnings(action="ignore"):
        try:
            refused = fit.predict(new).isna().sum()
        except ro.InputError:  # taken for other units
            refused = n
    return np.array([(table["reason"] == "unlike any subtype").sum(), refused, n])


def foreign_samples():
    """Who gets no subtype: held-out tumours, and samples of other tissues."""
    totals = defaultdict(int)
    for _, cohort, labels in cohorts.panel():
        if labels.nunique() > 1:
            ours, theirs = halves(cohort, 0)
            learnt = ro.subtypes.transfer(ours, labels, next(iter(ours.layers)))
            fit = ro.subtypes.discover(ours)
            totals["panel", "held-out tumours"] += refusals(learnt, fit, theirs)
    samples = cohorts.read("gtex_tcga_counts/samples.tsv.gz")
    counts = pd.read_parquet(cohorts.DATA / "gtex_tcga_counts/counts.parquet")
    counts = counts.set_index("sample").loc[samples.index].reset_index(drop=True)
    tumour = (samples["group"] == "tumor").to_numpy()
    site = samples["site"].to_numpy()
    groups = counts.groupby([tumour, site, samples["source"].to_numpy()])
    for name in ("KICH", "READ", "CHOL"):
        own = tumour & (samples["cohort"] == name).to_numpy()
        held = own & (np.cumsum(own) % 4 == 0)
        ours = ro.Cohort({"rna": counts[own & ~held]})
        fit = ro.subtypes.discover(ours, k=2)
        judge = partial(refusals, ro.subtypes.transfer(ours, fit), fit)
        totals[name, "held-out tumours"] += judge(ro.Cohort({"rna": counts[held]}))
        for (is_tumour, organ, _), table in groups:
            where = "its organ" if organ in site[own] else "other organs"
            if len(table) >= 20 and not (is_tumour and organ in site[own]):
                for how, size in (("four at a time", 4), ("as a cohort", 20)):
                    new = ro.Cohort({"rna": table[:size]}, {"rna": "counts"})
                    totals[name, f"{where}, {how}"] += judge(new)
    rows = [
        {"cohort": name, "new": new, "samples": n, "transfer": a / n, "predict": b / n}
        for (name, new), (a, b, n) in totals.items()
    ]
    show("Samples that get no subtype", rows)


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
    run_parts(
        classifiers,
        platforms,
        foreign_samples,
        survival,
        reproduction,
        real_reproduction,
        cut_gradients,
        held_out_markers,
    )
