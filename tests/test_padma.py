"""padma against the R package and against a plain factor analysis."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import rare_omics as ro
from rare_omics.pathways import padma

PATIENTS = [f"P{i:02}" for i in range(40)]


def simulate(seed, genes=12):
    rng = np.random.default_rng(seed)
    names, common = [f"G{i}" for i in range(genes)], rng.normal(size=(40, genes))
    return {
        name: pd.DataFrame(common + rng.normal(size=common.shape), PATIENTS, names)
        for name in ("rna", "protein")
    }


@pytest.fixture(scope="module")
def luad(shared):
    def read(name):
        return pd.read_csv(shared / "data" / "luad_padma" / name, sep="\t", index_col=0)

    layers = {
        name: read(f"{name}.tsv").T for name in ("rnaseq", "methyl", "cna", "mirna")
    }
    genes = read("pathways.tsv.gz").genes["c2_cp_BIOCARTA_D4GDI_PATHWAY"].split(", ")
    return (
        layers,
        {"D4": genes},
        read("mirna_targets.tsv.gz").reset_index(),
        read("clinical.tsv"),
    )


@pytest.mark.parametrize(
    "case",
    [
        "all_base",
        "rnaseq_only",
        "missing_mean",
        "supplementary",
        "supplementary_small_base",
    ],
)
def test_matches_r(luad, shared, case):
    def expected(name):
        path = shared / "expected" / "padma" / case / f"{name}.tsv"
        return pd.read_csv(path, sep="\t", index_col=0)

    def check(ours, theirs):
        assert_allclose(ours.loc[theirs.index], theirs, atol=1e-8, rtol=0)

    layers, sets, targets, _ = luad
    layers = {name: table.copy() for name, table in layers.items()}
    if case == "rnaseq_only":
        layers, targets = {"rnaseq": layers["rnaseq"]}, None
    if case == "missing_mean":
        for layer, feature, patient in expected("masked_cells").itertuples():
            layers[layer].loc[patient, feature] = np.nan
    scores = expected("scores")
    result = padma(layers, sets, targets, base=scores.group == "Base")
    view = result.pathway("D4", n_axes=100)
    check(result.scores.D4, scores.deviation)
    check(view.gene_scores[expected("gene_scores").columns], expected("gene_scores"))
    check(view.mfa.coordinates.loc[:, :5].abs(), expected("coordinates_first5").abs())
    check(view.mfa.contributions, expected("gene_contrib"))
    check(view.layer_contributions.drop(columns="overall"), expected("omic_contrib"))
    assert_allclose(view.mfa.table, expected("eigenvalues"), atol=1e-8)
    if case == "all_base":
        check(view.mfa.similarity, expected("gene_Lg").iloc[:-1, :-1])
        partial = expected("partial_coordinates_TCGA-78-7536").abs()
        assert_allclose(
            view.mfa.partial.loc["TCGA-78-7536", :5].abs(), partial, atol=1e-8
        )


def test_the_published_lung_example(luad):
    layers, sets, targets, clinical = luad
    cohort = ro.Cohort(layers, clinical=clinical, time="PFI.time", event="PFI")
    result = padma(cohort, sets, targets)
    top = result.scores.D4.nlargest(2).round(2)
    assert top.to_dict() == {"TCGA-78-7536": 12.79, "TCGA-78-7155": 12.31}
    drivers = result.pathway("D4").gene_scores.loc[top.index].min().nlargest(3)
    assert set(drivers.index) == {"CASP3", "CASP8", "CASP10"}
    # The talk names CASP1. In the R package too, it is high only in the first patient.
    first, second = result.pathway("D4").gene_scores.CASP1[top.index]
    assert first > 10 and second < 0
    cox = result.scan(test="wald").table.loc["D4"]
    assert_allclose([cox.estimate, cox.p], [0.23841, 3.899e-4], rtol=2e-4)


def test_held_out_tumours_are_flagged_at_the_stated_rate():
    cohort = ro.datasets.acc().subset(layers=["rna", "copy_number"])
    cohort = cohort.subset(cohort.availability.all(axis=1))
    sets, p, called = ro.datasets.gene_sets("hallmark"), [], []
    for seed in range(15):
        order = np.random.default_rng(seed).permutation(cohort.patients)
        result = padma(cohort, sets, base=order[:40], min_size=5)
        p.append(result.p.loc[order[40:]])
        called.append(result.patients.p[order[40:]] < 0.05)
    assert 0.02 < (pd.concat(p) < 0.05).mean(axis=None) < 0.06
    assert 0.01 < pd.concat(called).mean() < 0.07


@pytest.mark.parametrize("kind", ["heavy tails", "mutations"])
def test_outlier_p_values_need_no_normality(kind):
    sets, rates = {i: range(5 * i, 5 * i + 5) for i in range(60)}, []
    for rng in np.random.default_rng(0).spawn(15):
        noise = rng.standard_t(3, (140, 300)) * rng.lognormal(0, 0.3, (140, 1))
        x = pd.DataFrame(noise if kind == "heavy tails" else 1.0 * (noise > 3))
        result = padma({"x": x}, sets, base=range(40))
        assert (result.q >= result.p).all(axis=None)
        called = result.patients.p.sort_index() < 0.05
        rates.append([(result.p[40:] < 0.05).mean(axis=None), called[40:].mean()])
        assert called[:40].sum() <= 2
    assert (np.mean(rates, axis=0) < [0.06, 0.075]).all()


def test_a_base_too_small_for_a_finding_is_noted():
    result = padma(simulate(0), {"s": ["G1", "G2"]}, base=PATIENTS[:12])
    assert result.p.min(axis=None) >= 1 / 13
    assert "40 of the patients have under 20 others" in " ".join(result.notes)


def test_patients_may_be_named_by_sample_barcode():
    rna = simulate(0)["rna"].rename("TCGA-AA-0{}-01A".format)
    sets, chosen = {"s": ["G1", "G2"]}, pd.Series(np.arange(40) >= 25, rna.index)
    expected = padma(simulate(0), sets, layers=["rna"], base=PATIENTS[:25])
    for options in ({"base": rna.index[:25]}, {"supplementary": chosen}):
        result = padma({"rna": rna}, sets, **options)
        assert_allclose(result.z, expected.z)
    assert result.patient(rna.index[3]).patient == "TCGA-AA-0P03"
    normals = rna.rename(lambda barcode: barcode.replace("-01A", "-11A"))
    both = {"rna": pd.concat([rna, normals])}
    for options in ({"base": normals.index}, {"supplementary": rna.index}):
        with pytest.raises(ro.InputError, match="keep_normals"):
            padma(both, sets, **options)
    kept = ro.Cohort(both, keep_normals=True)
    for base in (kept.normals, normals.index):
        assert list(kept.patients[padma(kept, sets, base=base).blocks.base]) == list(
            kept.normals
        )
    with pytest.raises(ro.InputError, match="share no IDs"):
        padma({"rna": rna}, sets, supplementary=chosen.reset_index(drop=True))


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(5, 40))
def test_scores_are_distances_in_a_plain_factor_analysis(seed, size, n):
    layers = simulate(seed)
    genes, blocks = list(layers["rna"])[:size], []
    for gene in genes:
        block = np.column_stack([table[gene] for table in layers.values()])
        z = (block - block[:n].mean(axis=0)) / block[:n].std(axis=0, ddof=1)
        blocks.append(z * n**0.5 / np.linalg.norm(z[:n], 2))
    y = np.hstack(blocks)
    axes = np.linalg.svd(y[:n], full_matrices=False)[2][: n - 1]
    result = padma(layers, {"s": genes}, base=PATIENTS[:n])
    assert_allclose(result.scores.s, np.linalg.norm(y @ axes.T, axis=1))
    assert_allclose(result.full_scores.s, np.linalg.norm(y, axis=1))
    assert_allclose(result.pathway("s").gene_scores.sum(axis=1), 0, atol=1e-9)


def test_one_patient_view_names_the_planted_cause():
    layers = simulate(0, genes=200)
    layers["protein"].loc["P07", ["G41", "G43"]] = [-14, -11]
    sets = {f"S{i}": [f"G{j}" for j in range(10 * i, 10 * i + 10)] for i in range(20)}
    result = padma(layers, sets)
    assert result.patients.index[0] == "P07" == result.table.patient["S4"]
    view = result.patient("P07")
    top = view.table.iloc[0]
    assert (top.name, top.layer, top.genes[:2]) == ("S4", "protein", ("G41", "G43"))
    assert top.q < 0.05 and top.drivers.startswith("G41 (protein -")
    shuffled = {
        name: table.iloc[::-1, ::-1] for name, table in reversed(layers.items())
    }
    assert_frame_equal(padma(shuffled, sets).z, result.z)


def test_patients_who_lack_a_layer_are_scored_fairly():
    layers = simulate(0, genes=2000)
    layers["protein"] = layers["protein"][:20]
    sets = {i: [f"G{j}" for j in range(10 * i, 10 * i + 10)] for i in range(200)}
    result = padma(layers, sets)
    squares = (result.scores**2).mean(axis=1)
    assert squares[20:].mean() == pytest.approx(squares[:20].mean(), rel=0.03)
    for rows in (slice(20), slice(20, None)):
        assert 0.08 < (result.p[rows] <= 0.1).mean(axis=None) < 0.12
    assert "20 of the patients lack a layer" in result.notes[-1]


def test_a_rare_mutation_is_no_rarer_than_its_frequency():
    mutations = pd.DataFrame(np.eye(40)[:, :3], PATIENTS, list("ABC"))
    p = padma({"mutations": mutations}, {"one": ["A"], "all": list("ABC")}).p
    assert_allclose(p.loc["P00"], [1 / 40, 3 / 40])


def test_what_crashes_the_r_package():
    rna = simulate(0, genes=5)["rna"].set_axis(
        ["RAF1", "TRAF1", "A_B", "HLA-A", "FLAT"], axis=1
    )
    rna["FLAT"] = [np.nan] + [1.0] * 39
    rna.iloc[4:, 2] = np.nan
    result = padma({"rna": rna}, {"all": list(rna), "one": ["HLA-A"], "none": ["FLAT"]})
    assert list(result.table["size"]) == [3, 1, 0] and list(result.scores) == [
        "all",
        "one",
    ]
    assert "A_B, FLAT" in " ".join(result.notes)
    assert result.pathway("one").plot().get_title(loc="left") == "one"


def test_a_patient_without_data_for_a_pathway_has_no_score():
    layers = simulate(0)
    layers["protein"] = layers["protein"][:30].add_prefix("p")
    layers["mirna"] = pd.DataFrame({"miR-1": [1.5, 2.5]}, ["P00", "Q"])
    result = padma(layers, {"rna": ["G1", "G2"], "protein": ["pG1", "pG2"]})
    assert result.scores.count().to_dict() == {"rna": 40, "protein": 30}
    assert result.z.count().equals(result.scores.count())
    assert result.pathway("protein").gene_scores.count().tolist() == [30, 30]
    assert result.patient("P35").table.z.count() == 1
    grade = pd.Series([1, 2] * 20, PATIENTS)
    assert result.scan(grade).table.p.notna().all()
    with pytest.raises(ro.InputError, match="cannot be compared"):
        result.patient("Q")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"base": ["P00", "nobody"]}, "nobody"),
        ({"base": ["P00"]}, "3 base patients"),
        ({"base": PATIENTS, "supplementary": ["P00"]}, "both"),
        ({"targets": {"miR-1": "G1"}}, "columns mirna and gene"),
        ({"targets": pd.DataFrame({"miRNA": ["miR-1-5p"], "Gene": ["G1"]})}, "-5p"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(ro.InputError, match=message):
        padma(simulate(0), {"s": ["G1"]}, **options)


def test_a_saved_fit_scores_new_patients_as_supplementary_ones(tmp_path):
    layers, sets = simulate(0), {"a": ["G0", "G1", "G2"], "b": ["G2", "G7"], "c": ["X"]}
    layers["rna"].iloc[[2, 36], 1] = np.nan
    layers["protein"] = layers["protein"].drop(["P03", "P38"])
    layers["rna"] = layers["rna"].drop("P39")
    cohort, new = ro.Cohort(layers), PATIENTS[35:]
    padma(cohort.subset(PATIENTS[:35]), sets).save(tmp_path / "model")
    assert b"P0" not in np.load(tmp_path / "model")["header"].item()
    scored = ro.pathways.load(tmp_path / "model").transform(cohort.subset(new))
    together = padma(cohort, sets, supplementary=new)
    for name in ("full_scores", "z", "p", "q"):
        assert_frame_equal(getattr(scored, name), getattr(together, name).loc[new])
    # Under pandas 3, names that come from a file have another string type.
    mine, theirs = (each.patient("P38").features for each in (scored, together))
    assert_frame_equal(mine, theirs, check_dtype=False)
    with pytest.raises(ro.InputError, match="supplementary"):
        scored.pathway("a")


def test_mutations_are_weighed_against_burden(tmp_path):
    """Newcomers: a hypermutated one, and one hit in genes that the base never has."""
    rng, rates = np.random.default_rng(3), np.repeat([0.01, 0.3, 0.01], [38, 1, 1])
    calls = pd.DataFrame(rng.random((40, 600)) < rates[:, None], PATIENTS).astype(int)
    calls.iloc[:, :8] = 0
    calls.iloc[39, :8] = 1
    sets = {number: range(60 * number, 60 * number + 60) for number in range(10)}
    fit = padma({"mutations": calls}, sets, base=PATIENTS[:38])
    assert fit.q.loc["P38"].min() > 0.05 and fit.q.loc["P39", 0] < 0.05
    assert "Hypermutated: P38." in " ".join(fit.patient("P38").notes)
    fit.save(tmp_path / "fit.npz")
    later = ro.load(tmp_path / "fit.npz").transform({"mutations": calls[38:]})
    assert_allclose(later.z, fit.z[38:], atol=1e-6)


def test_a_declared_batch_makes_no_outliers(tmp_path):
    rng, site = np.random.default_rng(4), pd.DataFrame({"site": np.arange(200) % 10})
    x = pd.DataFrame(rng.normal(size=(200, 300)))
    x += 2 * (site.to_numpy() == 0) * rng.normal(size=300)
    cohort = ro.Cohort({"protein": x}, clinical=site, batch="site")
    sets = {number: range(100 * number, 100 * number + 100) for number in range(3)}
    fit = padma(cohort, sets, base=range(50))
    z = fit.z[50:]
    assert abs(z.mean(axis=None)) < 0.5 and abs(z[::10].mean(axis=None)) < 0.7
    for model, answer in (
        (fit, "z"),
        (ro.mfa.fit(cohort, base=range(50)), "coordinates"),
    ):
        model.save(tmp_path / "fit.npz")
        later = ro.load(tmp_path / "fit.npz").transform(cohort.subset(range(50, 200)))
        assert_allclose(getattr(later, answer, later), getattr(model, answer)[50:])


def test_a_declared_batch_of_calls_makes_no_axis():
    rng, site = np.random.default_rng(5), np.arange(80) % 2
    calls = pd.DataFrame(1 * (rng.random((80, 200)) < 0.1 + 0.25 * site[:, None]))
    sheet = pd.DataFrame({"site": site})
    fit = ro.mfa.fit(ro.Cohort({"mutations": calls}, clinical=sheet, batch="site"))
    assert abs(fit.coordinates.iloc[:, 0].corr(sheet.site)) < 0.1


def test_the_published_variant_scores_complete_patients_and_names_the_rest():
    cohort = ro.datasets.acc().subset(layers=["rna", "copy_number"])
    sets, complete = ro.datasets.gene_sets(), cohort.availability.all(axis=1)
    outside = cohort.patients[:10]
    found = ro.pathways.padma(cohort, sets, variant="published", supplementary=outside)
    by_hand = ro.pathways.padma(
        cohort.subset(complete), sets, supplementary=outside[complete[outside]]
    )
    pd.testing.assert_frame_equal(found.scores, by_hand.scores)
    assert all(name in found.notes[0] for name in cohort.patients[~complete])
