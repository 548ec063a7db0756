"""Error rates of padma, and accuracy of MI-MFA."""

import numpy as np
import pandas as pd
from measure import SHARED, run_parts, show
from scipy.linalg import orthogonal_procrustes
from scipy.special import ndtr

import rare_omics as ro
from rare_omics.core.multiple_testing import fdr


def table(values, prefix="G"):
    patients, features = values.shape
    ids = [f"P{i:04}" for i in range(patients)]
    return pd.DataFrame(values, ids, [f"{prefix}{i}" for i in range(features)])


def flagged(result, patients):
    """Percentages of p-values below 5%, and of patients called aberrant."""
    p = result.p.loc[patients].stack().dropna()
    called = result.patients.p[patients].dropna() < 0.05
    z = result.z.loc[called.index]
    curve = z.apply(lambda row: np.nanmin(fdr(ndtr(-row))), axis=1) < 0.05
    shares = {"p < 5%": p < 0.05, "patients": called, "by a normal curve": curve}
    return {name: 100 * each.mean() for name, each in shares.items()}


def errors():
    rng, rows = np.random.default_rng(0), []
    sets = {i: [f"G{j}" for j in range(10 * i, 10 * i + 10)] for i in range(50)}
    noises = {
        "normal": lambda size: rng.normal(size=size),
        "t, 3 df": lambda size: rng.standard_t(3, size),
        "uneven": lambda size: (
            rng.normal(size=size) * rng.lognormal(0, 0.4, (size[0], 1))
        ),
    }
    for name, noise in noises.items():
        for n in (42, 120):
            runs = []
            for _ in range(40):
                shared = 0.5 * np.repeat(rng.normal(size=(n + 100, 50)), 10, axis=1)
                a, b = (table(shared + noise(shared.shape)) for _ in "ab")
                result = ro.pathways.padma(
                    {"a": a, "b": b[::2]}, sets, base=a.index[:n]
                )
                runs.append(flagged(result, a.index[n:]))
            rows.append({"noise": name, "base": n, **pd.DataFrame(runs).mean()})
    show("Typical supplementary patients, half of whom lack a layer (%)", rows)


def held_out(name, layers, sets, size, splits):
    """Draw a base at random, and score the other tumours."""
    cohort, runs = ro.Cohort(layers), []
    for seed in range(splits):
        order = np.random.default_rng(seed).permutation(cohort.patients)
        result = ro.pathways.padma(cohort, sets, base=order[:size], min_size=5)
        runs.append(flagged(result, order[size:]))
    runs = pd.DataFrame(runs)
    return {"cohort": name, "base": size, **runs.mean(), "se": runs.patients.sem()}


def planted(name, x, sets, shift):
    """Move every gene of one pathway by `shift` SD, in each held-out tumour."""
    rng, found = np.random.default_rng(0), []
    for _ in range(5):
        order, moved = rng.permutation(x.index), x.copy()
        chosen = pd.Series(rng.choice(list(sets), len(x) - 40), order[40:])
        for patient, pathway in chosen.items():
            genes = x.columns.intersection(sets[pathway])
            moved.loc[patient, genes] += shift * x[genes].std()
        result = ro.pathways.padma({"rna": moved}, sets, base=order[:40])
        for patient, pathway in chosen.items():
            first = result.z.loc[patient].idxmax() == pathway
            p, q = result.p.at[patient, pathway], result.q.at[patient, pathway]
            found.append({"first": first, "p < 5%": p < 0.05, "q < 5%": q < 0.05})
    return {"cohort": name, "shift": shift, **100 * pd.DataFrame(found).mean()}


def real():
    hallmark, acc = ro.datasets.gene_sets("hallmark"), ro.datasets.acc()
    layers = {name: acc.layers[name] for name in ("rna", "copy_number")}
    rows, power = [held_out("ACC", layers, hallmark, 50, 40)], []
    if (SHARED / "data").is_dir():
        gbm = {
            name: pd.read_csv(SHARED / f"data/gbm/{name}.tsv.gz", sep="\t", index_col=0)
            for name in ("expression", "mutation")
        }
        reactome = ro.datasets.gene_sets("reactome")
        rows.append(held_out("GBM", gbm, reactome, 40, 20))
        rows.append(held_out("GBM mutations", {"m": gbm["mutation"]}, reactome, 40, 20))
        folder = SHARED / "data" / "gtex_tcga_counts"
        samples = pd.read_csv(folder / "samples.tsv.gz", sep="\t", index_col=0)
        counts = pd.read_parquet(folder / "counts.parquet").set_index("sample")
        logged = np.log2(1 + 1e6 * counts.div(counts.sum(axis=1), axis=0))
        logged = logged[
            logged.columns.intersection(sorted(set().union(*hallmark.values())))
        ]
        for name in ("KICH", "READ"):
            x = counts.loc[
                samples.index[(samples.group == "tumor") & (samples.cohort == name)]
            ]
            rows.append(held_out(f"{name}, Reactome", {"rna": x}, reactome, 40, 10))
        # Under its barcode, a cohort would set a normal sample aside.
        logged, samples = (
            each.rename("sample {}".format) for each in (logged, samples)
        )
        tumours = samples[samples.group == "tumor"].groupby("cohort").groups
        for name in ("KICH", "READ"):
            x = logged.loc[tumours[name]]
            rows.append(held_out(name, {"rna": x}, hallmark, 40, 30))
            power += [planted(name, x, hallmark, shift) for shift in (2, 3)]
        kidney = samples.index[samples.cohort == "KICH"]
        result = ro.pathways.padma(
            {"rna": logged.loc[kidney]}, hallmark, supplementary=tumours["KICH"]
        )
        show("KICH against normal kidney (%)", [flagged(result, tumours["KICH"])])
        show("A planted pathway is found (%)", power)
    show("Held-out tumours (%)", rows)


def imputation():
    """Hide a layer of 20 ACC patients, and compare with the map of the full data."""
    cohort = ro.datasets.acc().subset(layers=["rna", "mirna", "copy_number"])
    cohort = cohort.subset(cohort.availability.all(axis=1))
    truth, rows = ro.mfa.fit(cohort).coordinates.to_numpy(), []
    for neighbours in (5, None):
        errors, se = [], []
        for seed in range(12):
            name = list(cohort.layers)[seed % 3]
            hidden = np.random.default_rng(seed).permutation(len(truth)) < 20
            masked = cohort.with_layer(
                name, cohort.layers[name][~hidden], cohort.kinds[name]
            )
            result = ro.mfa.impute(masked, neighbours=neighbours)
            turned = truth @ orthogonal_procrustes(truth, result.coordinates)[0]
            errors.append((result.coordinates - turned).to_numpy()[hidden, :2])
            se.append(result.se.to_numpy()[hidden, :2])
        covered = np.mean(np.abs(errors) < 1.96 * np.array(se))
        rows.append(
            {
                "neighbours": str(neighbours),
                "rms error": np.std(errors),
                "95% coverage": covered,
            }
        )
    show("MI-MFA on the first two axes", rows)


if __name__ == "__main__":
    run_parts(errors, real, imputation)
