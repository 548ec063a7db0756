"""Write a synthetic cohort of realistic size and shape, as the files a user would have.

Counts of 60,000 Ensembl genes, a GISTIC table of 25,000 genes, a MAF with a long tail,
200 proteins, 100,000 methylation probes and a clinical sheet of 40 columns. A fifth of
the patients lack a layer. Three subtypes of unequal size lie under tumour purity, three
plates and twelve continuous programmes. `truth` in the clinical sheet names them.
A smaller `share` keeps that part of the genes and probes.
"""

import numpy as np
import pandas as pd

import rare_omics as ro

LAYERS = ["rna", "copy_number", "mutations", "protein", "methylation"]
CLASSES = {
    "Missense_Mutation": 0.57,
    "Silent": 0.23,
    "Nonsense_Mutation": 0.04,
    "Frame_Shift_Del": 0.03,
    "Frame_Shift_Ins": 0.01,
    "Splice_Site": 0.02,
    "Intron": 0.06,
    "3'UTR": 0.04,
}


def draw_patients(rng, n):
    """What the layers share: subtype, purity, plate and continuous programmes."""
    subtype = rng.choice(3, n, p=[0.45, 0.35, 0.2])
    purity = rng.beta(7, 3, n)
    plate = rng.integers(3, size=n)
    causes = np.column_stack(
        [
            np.eye(3)[subtype] * purity[:, None] / 0.7,
            (purity - 0.7) / 0.14,
            np.eye(3)[plate],
            rng.normal(size=(n, 12)),
        ]
    )
    lacks = np.full(n, "", dtype=object)
    lacks[rng.permutation(n)[: n // 5]] = rng.choice(LAYERS, n // 5)
    ids = pd.Index([f"RC-{i:04d}" for i in range(n)], name="patient_id")
    columns = {"subtype": subtype, "purity": purity, "plate": plate, "lacks": lacks}
    return pd.DataFrame(columns, ids), causes


def signal(rng, causes, features):
    """Features by patients: each cause moves a random share of the features."""
    share = np.r_[[0.04] * 3, 0.2, [0.5] * 3, np.geomspace(0.2, 0.02, 12)]
    size = np.r_[[1.0] * 3, 0.4, [0.12] * 3, [0.35] * 12]
    shape = (features, len(share))
    return (rng.normal(size=shape) * size * (rng.random(shape) < share)) @ causes.T


def copy_number(rng, patients, genes):
    """Calls from -2 to 2, in whole arms and focal runs, so that neighbours repeat."""
    n = len(patients)
    within = genes.groupby("chromosome")["start"].rank(pct=True).to_numpy()
    names = genes["chromosome"] + np.where(within < 0.4, "p", "q")
    arm, arms = pd.factorize(names)
    rate = rng.beta(1, 5, (len(arms), 1)) + 0.5 * (rng.random((len(arms), 3)) < 0.1)
    hit = rng.random((len(arms), n)) < rate[:, patients["subtype"]]
    calls = (hit * rng.choice([-1, 1], (len(arms), 1)))[arm]
    for patient in range(n):
        for _ in range(rng.negative_binomial(2, 2 / 32)):
            start, length = rng.integers(len(genes)), int(rng.lognormal(3.5, 1.3)) + 1
            level = rng.choice([-2, -1, 1, 2], p=[0.08, 0.42, 0.38, 0.12])
            calls[start : start + length, patient] = level
    table = pd.DataFrame(calls, genes.index.rename("Gene Symbol"), patients.index)
    notes = pd.DataFrame({"Locus ID": genes["entrez"], "Cytoband": names + "11.2"})
    return notes.set_axis(table.index), table


def counts(rng, patients, causes, genes, calls, size):
    """Negative binomial counts. Most non-coding genes are nearly always zero."""
    known = genes["ensembl"].dropna().str.split().str[0].drop_duplicates()
    spare = [f"ENSG{900_000 + i:011d}" for i in range(size - len(known))]
    coding = np.r_[is_coding(genes.loc[known.index]), np.zeros(len(spare), bool)]
    level = np.where(coding, rng.normal(5.7, 2.1, size), rng.normal(-1, 2.6, size))
    logs = level[:, None] + signal(rng, causes, size)
    logs[: len(known)] += 0.2 * calls.reindex(known.index, fill_value=0).to_numpy()
    mean = np.exp(logs + rng.normal(0, 0.3, len(patients)))
    dispersion = (0.15 + 2 / (1 + np.exp(level / 2))) * rng.lognormal(0, 0.5, size)
    values = rng.poisson(mean * rng.gamma(1 / dispersion, dispersion, mean.T.shape).T)
    ids = [f"{name}.{rng.integers(1, 18)}" for name in [*known, *spare]]
    return pd.DataFrame(values, pd.Index(ids, name="gene_id"), patients.index)


def is_coding(genes):
    """A rough guess from the name, which is enough for a simulation."""
    other = genes.index.str.match(r"LOC|LINC|MIR|SNOR|RN[U7A]|.*-(AS|DT|IT)|.*\dP\d+$")
    return ~other & genes["start"].notna().to_numpy()


def mutation_calls(rng, patients, genes):
    """A median of 45 calls a patient, 2% hypermutated, and a few drivers a subtype."""
    genes = genes[is_coding(genes)]
    rate = rng.lognormal(0, 1, len(genes))
    drivers = rng.choice(len(genes), (3, 6), replace=False)
    burden = rng.lognormal(np.log(45), 0.8, len(patients))
    burden[rng.permutation(len(patients))[: max(1, len(patients) // 50)]] = 2500
    hits = [
        np.r_[
            rng.choice(len(genes), int(size) + 1, p=rate / rate.sum()),
            drivers[subtype][rng.random(6) < 0.6 / np.arange(1, 7)],
        ]
        for size, subtype in zip(burden, patients["subtype"], strict=True)
    ]
    hit = genes.iloc[np.concatenate(hits)]
    size = len(hit)
    position = rng.integers(hit["start"].astype(int), hit["end"].astype(int) + 1)
    base = rng.integers(4, size=size)
    letters = np.array(list("ACGT"))
    columns = {
        "Hugo_Symbol": hit.index,
        "Entrez_Gene_Id": hit["entrez"].to_numpy(),
        "NCBI_Build": "GRCh38",
        "Chromosome": "chr" + hit["chromosome"].to_numpy(),
        "Start_Position": position,
        "End_Position": position,
        "Variant_Classification": rng.choice([*CLASSES], size, p=[*CLASSES.values()]),
        "Variant_Type": "SNP",
        "Reference_Allele": letters[base],
        "Tumor_Seq_Allele2": letters[(base + rng.integers(1, 4, size)) % 4],
        "Tumor_Sample_Barcode": patients.index.repeat([len(each) for each in hits]),
        "t_depth": rng.poisson(110, size),
        "t_alt_count": rng.poisson(28, size),
        "FILTER": "PASS",
    }
    words = ["", "", "MODERATE", "protein_coding", "ENST00000269305", "0.0012"]
    columns |= {f"annotation_{i}": rng.choice(words, size) for i in range(100)}
    return pd.DataFrame(columns)


def protein(rng, patients, causes, genes):
    """A normalised array, where twelve antibodies failed on one plate."""
    values = signal(rng, causes, 200) + 0.4 * rng.standard_t(5, (200, len(patients)))
    values[np.ix_(np.arange(12), patients["plate"] == 2)] = np.nan
    names = rng.choice(genes.index[is_coding(genes)], 200, replace=False)
    return pd.DataFrame(values.T, patients.index, names).round(5)


def write_methylation(path, rng, causes, ids, probes):
    """Bimodal beta values to four places; 3% of probes are masked and 0.2% of cells."""
    mode = rng.choice([-2.8, 0, 2], probes, p=[0.38, 0.17, 0.45])
    logits = signal(rng, causes, probes) + rng.normal(mode, 0.5)[:, None]
    logits += rng.normal(size=logits.shape) * rng.lognormal(-1, 0.4, (probes, 1))
    codes = (9999 / (1 + np.exp(-logits))).astype(int)
    codes[(rng.random(codes.shape) < 0.002) | (rng.random((probes, 1)) < 0.03)] = -1
    words = np.array([f"0.{i:04d}" for i in range(10_000)] + ["NA"], dtype=object)
    with path.open("w") as file:
        print("probe", *ids, sep="\t", file=file)
        for probe, row in enumerate(codes):
            file.write(f"cg{probe * 271 + 29:08d}\t" + "\t".join(words[row]) + "\n")


def clinical(rng, patients, causes):
    """Forty columns. Age, stage, subtype and one programme bear on survival."""
    n = len(patients)
    age, stage = rng.normal(55, 14, n).clip(18, 89).round(), rng.integers(4, size=n)
    risk = 0.02 * (age - 55) + 0.35 * (stage - 1.5) + 0.5 * causes[:, 8]
    death = rng.exponential(60 / np.exp(risk + 0.6 * (patients["subtype"] - 1)))
    last_seen = rng.uniform(6, 100, n)
    columns = {
        "OS_MONTHS": np.minimum(death, last_seen).round(1) + 0.1,
        "OS_STATUS": (death < last_seen).astype(int),
        "age": age,
        "sex": rng.choice(["Female", "Male"], n),
        "stage": np.array(["I", "II", "III", "IV"])[stage],
        "batch": [f"plate{each}" for each in patients["plate"]],
        "truth": [f"T{each + 1}" for each in patients["subtype"]],
        "purity": patients["purity"].round(2),
    }
    levels = {"grade": 3, "histology": 5, "site": 8, "laterality": 2, "ecog": 4}
    levels |= {"race": 4, "ethnicity": 2, "smoking": 3, "alcohol": 3, "margin": 3}
    levels |= {"t_stage": 4, "n_stage": 3, "m_stage": 2, "centre": 12}
    flags = "necrosis vascular_invasion diabetes hypertension family_history"
    flags += " prior_cancer radiotherapy chemotherapy"
    measures = "tumour_size bmi ki67 mitoses ldh albumin haemoglobin platelets crp"
    optional = {
        name: rng.choice(list("ABCDEFGHIJKL")[:k], n, p=rng.dirichlet([3] * k))
        for name, k in levels.items()
    }
    optional |= {x: rng.choice(["Yes", "No"], n, p=[0.3, 0.7]) for x in flags.split()}
    optional |= {x: rng.lognormal(2, 0.5, n).round(1) for x in measures.split()}
    for name, values in optional.items():
        columns[name] = pd.Series(values, patients.index).mask(
            rng.random(n) < rng.beta(1, 9)
        )
    return pd.DataFrame(columns, patients.index)


def make_folder(folder, n, seed, share=1.0):
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    patients, causes = draw_patients(rng, n)
    has = {layer: (patients["lacks"] != layer).to_numpy() for layer in LAYERS}
    genes = ro.io.gene_table().sample(frac=share, random_state=seed)
    placed = genes.dropna(subset=["chromosome", "start"])
    placed = placed[placed["chromosome"] != "Y"].sample(
        int(25_000 * share), random_state=rng
    )
    placed = placed.sort_values(["chromosome", "start"])

    notes, calls = copy_number(rng, patients, placed)
    gistic = notes.join(calls.loc[:, has["copy_number"]])
    gistic.to_csv(folder / "copy_number.txt", sep="\t")
    rna = counts(rng, patients, causes, genes, calls, int(60_000 * share)).loc[
        :, has["rna"]
    ]
    rna.to_csv(folder / "rna.tsv", sep="\t")
    maf = mutation_calls(rng, patients[has["mutations"]], placed)
    maf.to_csv(folder / "mutations.maf", sep="\t", index=False)
    proteins = protein(rng, patients, causes, placed)[has["protein"]]
    proteins.to_csv(folder / "protein.csv")
    kept, ids = has["methylation"], patients.index
    write_methylation(
        folder / "methylation.tsv", rng, causes[kept], ids[kept], int(100_000 * share)
    )
    clinical(rng, patients, causes).to_csv(folder / "clinical.csv")
