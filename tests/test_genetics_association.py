"""Association, quality control and the TDT against references and exact answers."""

import json
from math import comb

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import binom, hypergeom

from rare_omics import InputError, genetics
from rare_omics.genetics import Genotypes, association, simulate_study
from rare_omics.genetics._case_control.logistic import fit_each


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "expected/pedigree"


@pytest.fixture(scope="module")
def study():
    return simulate_study(60, 140, 40, odds_ratios={"v1": 4})


def test_association_agrees_with_r_and_plink(folder):
    stem, close = folder / "casecontrol", np.testing.assert_allclose
    expected = pd.read_csv(folder / "r_association.csv", index_col="snp")
    pcs = pd.read_csv(folder / "casecontrol_pcs.txt", sep=" ", index_col="IID").iloc[
        :, 1:
    ]
    allelic = association(stem, test="allelic").table
    close(allelic.statistic**2, expected.allelic_chisq, rtol=1e-9)
    close(allelic.p, expected.allelic_p, rtol=1e-9)
    plain = (allelic.flag == "").to_numpy()
    close(np.exp(allelic.estimate)[plain], expected.allelic_or[plain], rtol=1e-9)
    close(
        allelic.se[plain], pd.read_csv(folder / "plink_assoc.csv").SE[plain], rtol=1e-3
    )
    close(
        association(stem, test="trend").table.statistic ** 2,
        expected.trend_chisq,
        rtol=1e-9,
    )
    scan = association(stem, covariates=pcs, test="logistic")
    fitted = scan.table.flag == ""
    assert fitted.mean() > 0.99 and (scan.table.n == expected.n).all()
    close(scan.table.estimate[fitted], expected.beta[fitted], atol=1e-6)
    close(scan.table.se[fitted], expected.se[fitted], rtol=2e-4)
    inflation = genetics.genomic_inflation(scan.table.statistic)
    assert inflation == pytest.approx(1.06, abs=0.01)
    default = association(stem, covariates=pcs).table
    assert ((default.estimate - expected.beta).abs() / expected.se)[fitted].quantile(
        0.99
    ) < 0.2


def test_quality_and_ancestry_agree_with_plink(folder):
    expected = pd.read_csv(folder / "plink_hardy.csv")
    counts = expected.GENO.str.split("/", expand=True).astype(int)
    assert np.allclose(genetics.hardy_weinberg(counts), expected.P, rtol=1e-3, atol=0)
    checked = genetics.quality_control(folder / "casecontrol")
    assert np.allclose(
        checked.table.hwe_p, expected.P[expected.TEST == "UNAFF"], 1e-3, 0
    )
    assert checked.related.empty and "too little of the genome" in checked.notes[0]
    found = genetics.ancestry(folder / "casecontrol", 3, min_frequency=0, adjust=False)
    pcs = pd.read_csv(folder / "casecontrol_pcs.txt", sep=" ", index_col="IID").iloc[
        :, 1:
    ]
    assert (found.table.corrwith(pcs).abs() > 0.99).all()
    values = json.loads((folder / "casecontrol_pca.json").read_text())["eigenvalues"]
    assert np.allclose(found.eigenvalues, values, rtol=0.03)


def test_tdt_agrees_with_plink(folder):
    expected = pd.read_csv(folder / "plink_tdt.csv", index_col="SNP")
    table = genetics.tdt(folder / "families").table
    assert (table.transmitted == expected["T"]).all()
    assert (table.untransmitted == expected["U"]).all()
    assert (table.mendel_errors == expected.mendel_errors).all()
    assert np.allclose(table.chi2_p, expected.p_full, rtol=1e-10)


def test_tdt_on_the_x_counts_only_mothers():
    rows = [("f", "", "", "M", 0, "A/A"), ("m", "", "", "F", 0, "A/G")]
    rows += [("s", "f", "m", "M", 1, "G/G"), ("d", "f", "m", "F", 1, "A/A")]
    table = pd.DataFrame(
        rows, columns=["id", "father", "mother", "sex", "affected", "DXS7"]
    )
    row = genetics.tdt(genetics.Pedigree(table)).table.loc["DXS7"]
    assert (row.transmitted, row.untransmitted, row.mendel_errors) == (1, 1, 0)


@given(st.tuples(*[st.integers(0, 40)] * 3).filter(any))
def test_hardy_weinberg_is_exact(counts):
    n, alleles = sum(counts), counts[1] + 2 * counts[2]
    ways = {
        h: comb(n, h) * comb(n - h, (alleles - h) // 2) * 2**h
        for h in range(alleles % 2, min(alleles, n) + 1, 2)
    }
    p = sum(each for each in ways.values() if each <= ways[counts[1]]) / sum(
        ways.values()
    )
    assert genetics.hardy_weinberg(counts) == pytest.approx(p, rel=1e-9)


@pytest.mark.parametrize("firth", [False, True])
def test_fits_maximise_their_likelihood(study, firth):
    rng, y = np.random.default_rng(0), study.people.affected
    covariates = pd.DataFrame(
        rng.normal(size=(200, 2)) + y.to_numpy()[:, None], y.index
    )
    dosages = study.dosages()[["v1"]].astype(float)
    if firth:
        dosages["v1"] = 1.0 * (np.arange(200) < 4)
    dosages.iloc[50:70] = np.nan
    used = dosages.v1.notna()
    x = np.column_stack([np.ones(200), covariates, dosages])[used]

    def cost(beta):
        eta = x @ beta
        information = x.T * (0.25 / np.cosh(eta / 2) ** 2) @ x
        penalty = firth * np.linalg.slogdet(information)[1] / 2
        return np.logaddexp(0, eta).sum() - eta @ y[used] - penalty

    row = association(dosages, y, covariates, test="logistic").table.loc["v1"]
    assert row.estimate == pytest.approx(
        minimize(cost, np.zeros(4)).x[-1], abs=0.02 if firth else 1e-4
    )
    assert row.flag == ("Firth" if firth else "") and row.n == 180


def test_quick_fits_equal_full_fits():
    """Rare and common alleles, strong effects, and calls that a batch nearly lacks."""
    rng, n = np.random.default_rng(0), 600
    x = np.array([np.ones(n), rng.normal(size=n), np.arange(n) < 60])
    y = 1.0 * (x[1] + rng.logistic(size=n) > 1)
    logits = rng.normal(0, 3, (300, 1)) + rng.normal(size=(300, 1)) * y
    calls = rng.binomial(2, 1 / (1 + np.exp(-logits))).astype(np.int8)
    calls[100:][rng.random((200, n)) < 0.03] = -1
    calls[250:, 6:60] = -1
    dosages = pd.DataFrame(np.where(calls < 0, np.nan, calls).T)
    given = dosages, pd.Series(y), pd.DataFrame(x[1:].T)
    table = association(*given, test="logistic").table
    estimate, se = fit_each(calls, x, y, np.zeros((300, 4)), False, np.full(300, 1e-7))
    finite = se < 50
    assert list(table.flag == "") == list(finite) and 200 < finite.sum() < 300
    assert np.allclose(table.estimate[finite], estimate[finite], rtol=0, atol=1e-6)
    assert np.allclose(table.se[finite], se[finite], rtol=5e-4, atol=0)


@pytest.mark.parametrize("test", ["saddlepoint", "logistic"])
def test_people_without_a_call_do_not_move_the_estimate(test):
    """A batch of mostly controls lacks the variants, so it drops out of their fits."""
    rng, batch = np.random.default_rng(0), np.arange(120) < 40
    ill = pd.Series(1.0 * (rng.random(120) < np.where(batch, 0.1, 0.5)))
    calls = pd.DataFrame(rng.binomial(2, 0.15 + 0.45 * ill, (40, 120)).T, dtype=float)
    calls[batch] = np.nan
    expected = association(calls[~batch], ill, test=test).table.estimate
    for covariates in (None, pd.DataFrame({"batch": batch})):
        found = association(calls, ill, covariates, test=test).table.estimate
        assert np.allclose(found, expected, atol=0.02)


def test_a_site_without_cases_adds_nothing():
    for seed in range(6):
        rng, site = np.random.default_rng(seed), np.arange(40) % 4
        ill = pd.Series(1.0 * ((np.arange(40) < 16) & (site > 0)))
        calls = pd.DataFrame(rng.binomial(2, 0.4, (40, 6))).assign(same=1)
        given = pd.DataFrame({"site": site.astype(str), "age": rng.normal(size=40)})
        found, expected = (
            association(calls[rows], ill, given, test="logistic").table
            for rows in (site >= 0, site > 0)
        )
        assert list(found.flag) == [""] * 6 + ["no variation"]
        columns = ["estimate", "se"]
        assert np.allclose(found[columns][:6], expected[columns][:6], atol=1e-3)


def test_five_cases_beside_five_covariates_get_a_result():
    ill, rng = pd.Series(1.0 * (np.arange(40) < 5)), np.random.default_rng(0)
    calls = pd.DataFrame(rng.binomial(2, 0.4, (40, 1)))
    for _ in range(30):
        given = pd.DataFrame(rng.normal(size=(40, 2))).assign(
            site=rng.choice(list("abc"), 40, p=[0.6, 0.3, 0.1]),
            sex=rng.integers(0, 2, 40),
        )
        assert association(calls, ill, given, test="logistic").table.p.iloc[0] > 0


@pytest.mark.parametrize(("cases", "controls"), [(50, 5000), (30, 30), (500, 100)])
def test_default_test_holds_its_exact_level(cases, controls):
    """Over a scan's counts of carriers; at any one, as a mid-p value does."""
    people, levels = np.arange(cases + controls)[:, None], np.array([0.05, 0.01, 1e-4])
    counts, ill = np.array([(m, k) for m in range(1, 41) for k in range(m + 1)]).T
    chance = hypergeom.pmf(ill, cases + controls, cases, counts)
    counts, ill, chance = (each[chance > 0] for each in (counts, ill, chance))
    calls = np.where(people < cases, people < ill, people < cases + counts - ill)
    table = association(pd.DataFrame(calls), pd.Series(people[:, 0] < cases)).table
    assert table[["estimate", "se", "p"]].notna().all(axis=None)
    rejected = chance[:, None] * (table[["p"]].to_numpy() < levels) / levels
    by_count = pd.DataFrame(rejected).groupby(counts).sum()
    assert (by_count.mean() <= 1).all() and (by_count.loc[1] <= 1).all()
    assert by_count.max(axis=None) < 2 and by_count[0].mean() > 0.5
    ends = table.estimate.groupby(counts).agg(["first", "last"])
    assert (ends["first"] < 0).all() and (ends["last"] > 0).all()


def test_default_test_holds_its_level_with_covariates():
    study = simulate_study(50, 1000, 8000, frequencies=(0.002, 0.1))
    rng, ill = np.random.default_rng(0), study.people.affected
    p = association(study, covariates=ill + rng.normal(size=len(ill))).table.p
    assert 0.02 < (p < 0.05).mean() < 0.056 and (p < 0.001).sum() <= 14


@pytest.mark.parametrize("test", ["saddlepoint", "logistic", "trend", "allelic"])
def test_order_and_allele_do_not_matter(study, test):
    dosages, ill = study.dosages(), study.people.affected
    dosages["v2"], dosages["v3"] = 2.0, np.nan
    one = association(dosages, ill, test=test).table
    shuffled = 2 - dosages.sample(frac=1, random_state=0)
    other = association(shuffled, (ill + 1)[::-1], test=test, n_jobs=2).table
    assert np.allclose(one.estimate, -other.estimate, atol=1e-6, equal_nan=True)
    assert np.allclose(one.p, other.p, rtol=1e-5, atol=0, equal_nan=True)
    assert (
        list(one.index[one.p.isna()])
        == list(one.index[one.flag == "no variation"])
        == ["v2", "v3"]
    )


def test_files_give_what_tables_give(study, tmp_path):
    dosages = study.dosages().mask(np.eye(200, 40, dtype=bool))
    properties = {
        "iid": dosages.index,
        "pheno": (study.people.affected + 1).astype(int),
    }
    to_bed(
        tmp_path / "a.b.bed",
        dosages.to_numpy(copy=True),
        properties | {"sid": ["."] * 40},
    )
    from_file = association(tmp_path / "a.b")
    assert from_file.table.index.is_unique and "repeated IDs" in from_file.notes[0]
    assert np.allclose(
        from_file.table.p, association(dosages, study.people.affected).table.p
    )
    bed = tmp_path / "a.b.bed"
    bed.write_bytes(bed.read_bytes()[:-1])
    with pytest.raises(InputError, match="cut short"):
        association(bed)


def test_nobody_is_dropped_silently(study):
    ill = study.people.affected
    age = pd.Series(np.arange(200) % 7, ill.index).drop("P2")
    scan = association(study, ill.drop("P1").rename({"P3": "Q3"}), age)
    assert scan.table.n.max() == 197
    assert all(name in " ".join(scan.notes) for name in ("P1", "P2", "P3", "Q3"))


def test_a_batch_without_cases_does_no_harm(study):
    ill = study.people.affected
    batch = pd.Series(np.where(np.arange(200) >= 180, "late", "early"), ill.index)
    adjusted = association(study, covariates=batch).table
    early = association(study.select(people=batch == "early")).table
    assert np.allclose(adjusted.p, early.p, rtol=0.01)
    assert np.allclose(adjusted.estimate, early.estimate, atol=0.03)


def test_bad_input(study):
    ill = study.people.affected
    for call, message in [
        (lambda: association(study, 0 * ill), "both cases and controls"),
        (
            lambda: association(study, covariates=ill),
            "tell the cases from the controls",
        ),
        (lambda: association(study, ill.reset_index(drop=True)), "share no IDs"),
        (lambda: association(study, ill * 3.5), "under status"),
        (
            lambda: association(study, None, ill.cumsum() % 2, test="trend"),
            "no covariates",
        ),
        (lambda: association(study.dosages() / 3, ill), "besides 0, 1, 2"),
        (lambda: association("absent"), "does not exist"),
        (lambda: genetics.burden(study, {"TP53": ["rs1"]}), "No gene has"),
        (lambda: genetics.quality_control(study, min_call_rate=95), "from 0 to 1"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_burden_is_the_test_of_carrying_any_rare_allele():
    study = simulate_study(50, 450, 44, frequencies=(0.002, 0.006))
    dosages, ill = study.dosages(), study.people.affected
    carrier = (dosages[["v1", "v2"]].sum(axis=1) > 0).to_frame("G")
    dosages["v2"] = 2 - dosages.v2  # the rare allele may be either one
    flipped = Genotypes.from_table(dosages, study.variants, study.people)
    region = pd.DataFrame({"Chr": ["chr1"], "start": [1], "end": [10**8]}, ["G"])
    for genes in ({"G": ["v1", "v2"]}, pd.Series({"v1": "G", "v2": "G"}), region):
        row = genetics.burden(flipped, genes, max_frequency=0.05).table.loc["G"]
        assert row.case_carriers + row.control_carriers == carrier.G.sum()
        assert row.p == pytest.approx(association(carrier, ill).table.p["G"])


@pytest.mark.parametrize(("cases", "controls"), [(60, 140), (20, 25), (150, 2000)])
def test_each_carrier_of_a_founder_variant_adds_evidence(cases, controls):
    ill = pd.Series(np.arange(cases + controls) < cases)
    counts = np.arange(1, cases // 2)
    calls = pd.DataFrame(ill.index.to_numpy()[:, None] < counts, columns=counts)
    scan = genetics.burden(calls, {count: [count] for count in counts}, ill)
    assert (scan.table.case_carriers == counts).all()
    assert (np.diff(np.log(scan.table.p)) < np.log(2)).all()
    assert scan.table.p.iloc[-1] < 0.005 and "rare in controls" in scan.notes[0]


def test_burden_holds_its_level_with_variants_near_the_limit():
    study = simulate_study(80, 80, 9000, frequencies=(0.002, 0.05))
    genes = pd.Series(np.arange(9000) // 6, study.variants.index)
    scan = genetics.burden(study, genes)
    assert 0.025 < (scan.table.p < 0.05).mean() < 0.06 and "too common" in scan.notes[0]
    known = pd.Series(np.where(np.arange(9000) % 6, 0.3, 0.999), genes.index)
    assert genetics.burden(study, genes, frequencies=known).table.variants.max() == 1


@pytest.mark.parametrize("group", [0, 1])
def test_calls_missing_in_one_group_make_no_false_signal(group):
    study = simulate_study(100, 900, 900, frequencies=(0.005, 0.01))
    dosages, ill = study.dosages(), study.people.affected
    lacking = ill.index[(ill == group) & (np.arange(1000) % 10 > 0)]
    dosages.loc[lacking, dosages.columns[np.arange(900) % 3 > 0]] = np.nan
    genes = pd.Series(np.arange(900) // 3, dosages.columns)
    for scan in association(dosages, ill), genetics.burden(dosages, genes, ill):
        assert (scan.table.p < 0.05).mean() < 0.065 and scan.table.q.min() > 0.05


def sexed_study(calls, chromosome, male, ill):
    variants = pd.DataFrame({"chromosome": chromosome}, range(calls.shape[1]))
    people = pd.DataFrame({"sex": np.where(male, "M", "F"), "affected": 1.0 * ill})
    return Genotypes.from_table(pd.DataFrame(calls), variants, people)


@pytest.mark.parametrize("copies", [1, 2])
def test_men_have_one_x_and_women_no_y(copies):
    male, ill = np.arange(90) < 30, np.arange(90) % 3 == 0
    carriers = copies * (np.arange(90) < 12) + (np.arange(90) >= 87)
    study = sexed_study(np.column_stack([carriers] * 2), ["X", "Y"], male, ill)
    checked = genetics.quality_control(study)
    assert (checked.table[["call_rate", "case_call_rate"]] == 1).all(axis=None)
    assert "recorded sex rules out" in checked.notes[0]
    scans = (association(study, test=test) for test in ("saddlepoint", "allelic"))
    for result in checked, *scans:
        assert np.allclose(result.table.frequency, [15 / 150, 12 / 30])


def test_a_cancer_of_men_makes_no_false_signal_on_the_x():
    rng, male, ill = np.random.default_rng(0), np.arange(900) < 300, np.arange(900) < 80
    alleles = rng.binomial(1, 0.3, (2, 900, 1500))
    calls = np.where(male[:, None], 2 * alleles[0], alleles.sum(axis=0))
    p = association(sexed_study(calls, "X", male, ill)).table.p
    assert 0.035 < (p < 0.05).mean() < 0.065
    untestable = association(sexed_study(calls[:, :2], ["X", "1"], male, male)).table
    assert untestable.flag.tolist()[0] == "confounded" and untestable.p.count() == 1


def test_pooled_scores_match_one_scan_of_everyone():
    settings = {"odds_ratios": {"v1": 8}, "frequencies": (0.01, 0.01)}
    parts = [simulate_study(40, 400, 1, random_state=s, **settings) for s in range(3)]
    pooled = genetics.pool_associations(dict(enumerate(map(association, parts))))
    calls = pd.concat([each.dosages() for each in parts], ignore_index=True)
    ill = pd.concat([each.people.affected for each in parts], ignore_index=True)
    assert 1 / 3 < pooled.table.p["v1"] / association(calls, ill).table.p["v1"] < 3


def test_king_kinship_with_missing_calls(study):
    dosages = study.dosages().mask(np.random.default_rng(0).random((200, 40)) < 0.2)
    dosages = dosages.loc[:, dosages.mean().between(0.1, 1.9)]
    pair = dosages.loc[["P1", "P2"]].dropna(axis=1)
    expected = (
        0.5 - (pair.diff() ** 2).sum(axis=1).P2 / 4 / (pair == 1).sum(axis=1).min()
    )
    assert genetics.relatedness(dosages).P1.P2 == pytest.approx(expected)


def test_alleles_are_aligned():
    def table(pairs, frequencies):
        effect, other = zip(*(pair.split("/") for pair in pairs.split()), strict=True)
        columns = {
            "effect_allele": effect,
            "other_allele": other,
            "frequency": frequencies,
        }
        return pd.DataFrame(columns).assign(estimate=1.0, se=0.5)

    first = table("A/G A/G A/G A/G A/G A/T A/T AT/A", [0.2] * 6 + [0.48, 0.2])
    second = table("a/g G/A T/C C/T A/C A/T A/T A/AT", [0.2] * 5 + [0.8, 0.5, 0.8])
    aligned = genetics.align_alleles({"first": first, "second": second[::-1]})
    assert aligned.effects.loc["second"].fillna(0).tolist() == [
        1,
        -1,
        1,
        -1,
        0,
        -1,
        0,
        -1,
    ]
    assert (aligned.effects.loc["first"] == 1).all() and "left out 2" in aligned.notes[
        -1
    ]
    pooled = genetics.pool_associations({"first": first, "second": second})
    assert pooled.table.se[0] == pytest.approx(
        0.5 / 2**0.5
    ) and "effect_allele" in repr(pooled)


@pytest.mark.parametrize("nuisance", ["family", "inversion"])
def test_only_ancestry_makes_a_component(nuisance):
    rng, place = np.random.default_rng(0), np.arange(120) % 2
    frequency = rng.uniform(0.2, 0.8, 4000) + np.outer(place, rng.normal(0, 0.1, 4000))
    calls = rng.binomial(2, frequency.clip(0.02, 0.98))
    if nuisance == "family":
        calls[4:24:2] = rng.binomial(1, calls[[0, 2]] / 2, (10, 2, 4000)).sum(axis=1)
    else:
        calls[:, :200] = rng.binomial(2, 0.4, (120, 1))
    found = genetics.ancestry(pd.DataFrame(calls), 2)
    assert abs(np.corrcoef(found.table.PC1, place)[0, 1]) > 0.95
    assert found.eigenvalues.PC2 < 1.6  # noise alone reaches 1.4
    assert ("65 pairs" in found.notes[-1]) == (nuisance == "family")


@pytest.mark.parametrize(("cases", "controls"), [(20, 80), (50, 1000)])
def test_the_level_holds_at_every_frequency_of_a_rare_allele(cases, controls):
    ill, well = np.indices((14, min(controls, 100))).reshape(2, -1)[:, 1:]
    calls = np.vstack([np.c_[:cases] < ill, np.c_[:controls] < well]).astype(int)
    status = pd.Series(np.arange(cases + controls) < cases).astype(int)
    p = association(pd.DataFrame(calls), status).table["p"].to_numpy()
    carried = np.geomspace(1e-4, 0.06, 60)[:, None]
    chances = binom.pmf(ill, cases, carried)
    chances *= binom.pmf(well, controls, carried)
    for level in 0.05, 0.005, 1e-4:
        assert 0.1 * level < (chances @ (p <= level)).max() < 1.1 * level
