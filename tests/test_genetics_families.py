"""Family likelihoods against enumeration and MLINK, and the analyses built on them."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import chi2, poisson

from rare_omics import InputError, genetics
from rare_omics.genetics import Pedigree, TraitModel, simulate_families
from rare_omics.genetics._families import two_locus
from rare_omics.genetics._pedigrees.markers import Markers

COLUMNS = ["id", "father", "mother", "sex"]
COUPLE = [(1, 0, 0, 1), (2, 0, 0, 2)]
# A brother and sister mate, and then father and daughter: two loops.
LOOPS = [*COUPLE, (3, 1, 2, 1), (4, 1, 2, 2), (5, 3, 4, 2), (6, 3, 5, 1), (7, 3, 5, 1)]
MODES = ["dominant", "recessive", "x_dominant", "x_recessive"]


def family(rows, **columns):
    return Pedigree(pd.DataFrame(rows, columns=COLUMNS).assign(**columns))


def nuclear(children, **columns):
    return family([*COUPLE, *((3 + c, 1, 2, 2) for c in range(children))], **columns)


def enumerated(pedigree, model):
    """Every assignment of copies, with its probability; a man's X counts once."""
    people, q = pedigree.table, model.frequency
    copies = np.array(list(product(range(3), repeat=len(people))))
    of = dict(zip(people.id, copies.T, strict=True))
    single = dict(zip(people.id, (people.sex == "male") & model.x_linked, strict=True))
    chance, first_twin = np.ones(len(copies)), None
    for person in people.itertuples():
        own, a, b = of[person.id], q, q
        if person.father:
            shares = (of[p] / (2 - single[p]) for p in (person.father, person.mother))
            a, b = (np.minimum(s + (1 - s) * model.mutation, 1) for s in shares)
        a = 0 if single[person.id] else a
        if person.twin and first_twin is not None:
            chance *= own == first_twin
        else:
            chance *= np.choose(own, [(1 - a) * (1 - b), a + b - 2 * a * b, a * b])
        first_twin = own if person.twin else first_twin
        needed = 1 if "dominant" in model.inheritance or single[person.id] else 2
        risk = np.where(own >= needed, model.penetrance, model.phenocopy)
        chance *= {1: risk, 0: 1 - risk}.get(person.affected, 1)
        chance *= 1 if np.isnan(person.carrier) else own == person.carrier
    return copies, chance


@pytest.mark.parametrize("inheritance", MODES)
@settings(max_examples=12)
@given(seed=st.integers(0, 10_000))
def test_peeling_equals_enumeration(inheritance, seed):
    rng = np.random.default_rng(seed)
    pedigree = family(
        LOOPS,
        affected=rng.choice(["yes", "no", ""], 7),
        carrier=[*rng.choice(["0", "1", "", "", ""], 6), ""],
        twin=[""] * 5 + [rng.choice(["", "MZ"])] * 2,
    )
    model = TraitModel(inheritance, *rng.uniform(0.01, 0.9, 3), mutation=0.01)
    copies, chance = enumerated(pedigree, model)
    assume(chance.any())
    total = genetics.log_likelihood(pedigree, model).sum()
    assert total == pytest.approx(np.log(chance.sum()), abs=1e-10)
    found = genetics.carrier_probabilities(pedigree, model).table.loc[
        pedigree.table.index
    ]
    assert np.allclose(
        found.probability, chance @ (copies > 0) / chance.sum(), atol=1e-10
    )
    assert np.allclose(
        found.two_copies, chance @ (copies == 2) / chance.sum(), atol=1e-10
    )


def test_lod_equals_enumeration_with_a_loop():
    calls = [None, None, (0, 1), None, (0, 0)]
    pedigree = family(
        LOOPS[:5],
        affected=["", "no", "no", "", "yes"],
        rs1=["", "", "1/2", "", "1/1"],
    )
    model, shares = TraitModel("recessive", 0.1, 0.9, 0.05), [0.2, 0.3, 0.5]
    pairs = list(product(product(range(3), range(2)), repeat=2))
    prior = [np.prod([shares[m] * [0.9, 0.1][d] for m, d in pair]) for pair in pairs]
    risk = np.array([0.9 if a[1] and b[1] else 0.05 for a, b in pairs])
    seen = [
        np.array([call in (None, tuple(sorted((a[0], b[0])))) for a, b in pairs])
        * status
        for call, status in zip(calls, [1, 1 - risk, 1 - risk, 1, risk], strict=True)
    ]

    def likelihood(theta):
        gamete = np.zeros((36, 6))
        for (row, pair), i, j in product(enumerate(pairs), range(2), range(2)):
            gamete[row, 2 * pair[i][0] + pair[j][1]] += (
                theta if i != j else 1 - theta
            ) / 2
        child = np.einsum("fa,mb->fmab", gamete, gamete).reshape(36, 36, 36)
        tables = prior, prior, child, child, child, *seen
        return np.einsum("a,b,abc,abd,cde,a,b,c,d,e->", *tables, optimize="greedy")

    given = {"rs1": {1: 0.2, 2: 0.3, 3: 0.5}}
    curve = genetics.linkage(pedigree, model, thetas=[0, 0.2], frequencies=given).curves
    expected = [np.log10(likelihood(theta) / likelihood(0.5)) for theta in (0, 0.2)]
    assert np.allclose(curve.loc["rs1"], expected, atol=1e-10)


def test_lod_agrees_with_mlink(reference):
    cousins = genetics.read_pedigree(reference / "genetics/cousins.ped")
    expected = pd.read_csv(reference / "genetics/cousins_mlink.csv")
    model = TraitModel("recessive", 0.01, 0.9, 0.001)
    curve = genetics.linkage(cousins, model, thetas=expected.theta).curves.iloc[0]
    assert np.allclose(curve, expected.lod, atol=5e-6)


def test_a_large_family_does_not_underflow():
    rows = [*COUPLE]
    for child in range(3, 3000, 2):
        rows += [(child, child - 2, child - 1, 1), (child + 1, 0, 0, 2)]
    model = TraitModel("sporadic", penetrance=0.1)
    total = genetics.log_likelihood(family(rows, affected="yes"), model).sum()
    assert total == pytest.approx(len(rows) * np.log(0.1))


def test_a_tangle_of_loops_is_refused():
    rng, rows = np.random.default_rng(0), [(i, 0, 0, 2 - i % 2) for i in range(1, 41)]
    for i in range(41, 400):
        father, mother = 2 * rng.integers((i - 41) // 2, (i - 1) // 2, 2) + [1, 2]
        rows.append((i, father, mother, 2 - i % 2))
    with pytest.raises(InputError, match="too many loops"):
        genetics.log_likelihood(family(rows, affected="no"), TraitModel())


def test_a_table_of_risks_equals_its_weibull_curve():
    model = TraitModel("dominant", 0.01, 0.7, 0.02, shape=2)
    families, (low, high, _) = simulate_families(model, 5), model.risk(np.arange(100))
    tables = {"male": pd.Series(high), "female": pd.Series(high)}
    tabled = replace(model, shape=None, penetrance=tables, phenocopy=pd.Series(low))
    logs = [genetics.log_likelihood(families, each) for each in (model, tabled)]
    assert np.allclose(*logs)


def test_cosegregation_doubles_with_each_meiosis():
    pedigree = nuclear(
        5,
        affected=["no", *["yes"] * 6],
        carrier=[0, *[1] * 6],
        proband=[0, 1, *[0] * 5],
    )
    model = TraitModel("dominant", 1e-6, 0.5, 0, mutation=0)
    assert genetics.cosegregation(pedigree, model).bayes_factor == pytest.approx(
        32, 1e-3
    )
    harmless = replace(model, phenocopy=0.5)
    assert genetics.cosegregation(pedigree, harmless).bayes_factor == pytest.approx(1)


@pytest.mark.parametrize("inheritance", MODES)
def test_segregation_finds_the_mode(inheritance):
    truth = TraitModel(inheritance, 0.02, 0.8, 0.0002)
    fit = genetics.segregation(simulate_families(truth, 60), frequency=0.02)
    assert fit.model.inheritance == inheritance
    assert abs(fit.model.penetrance - 0.8) < 0.2


def test_segregation_drops_a_model_that_the_tests_rule_out():
    status = {"affected": [1, 0, 1, 0], "proband": [0, 0, 1, 0]}
    fit = genetics.segregation(nuclear(2, carrier=[1, 0, 1, 0], **status))
    assert set(fit.models) == {"dominant", "recessive", "sporadic"}
    with pytest.raises(InputError, match="Check 1, 4"):
        genetics.segregation(nuclear(2, carrier=[2, 0, 1, 0], **status))


@pytest.mark.parametrize("inheritance", ["dominant", "x_recessive"])
def test_merging_alleles_changes_no_likelihood(inheritance, monkeypatch):
    model = TraitModel(inheritance, 0.05, 0.8, 0.01)
    pedigree = simulate_families(model, 4, markers={"m": 0.1}, alleles=6)
    pedigree.markers.calls[np.random.default_rng(0).random(len(pedigree)) < 0.6] = -1
    merged = genetics.linkage(pedigree, model, thetas=[0.1]).by_family
    monkeypatch.setattr(two_locus, "_merge_unseen", lambda _, shares: shares)
    assert np.allclose(
        merged, genetics.linkage(pedigree, model, thetas=[0.1]).by_family
    )


def test_a_lod_does_not_depend_on_other_markers_and_families():
    model, markers = TraitModel("dominant", 0.05, 0.8, 0.01), {"a": 0.1, "b": 0.5}
    pedigree = simulate_families(model, 6, markers=markers, alleles=30)
    table, calls = pedigree.markers
    calls[:, 1] %= 2
    calls[np.random.default_rng(0).random(calls.shape[:2]) < 0.3] = -1
    given = {m: dict.fromkeys(table.alleles[m], 1 / 30) for m in markers}
    scores = partial(genetics.linkage, model=model, thetas=[0.1], frequencies=given)
    together = scores(pedigree).by_family
    for marker, name in [(0, "F1"), (0, "F6"), (1, "F3")]:
        one = pedigree.family(name)
        one.markers = Markers(table.iloc[[marker]], one.markers.calls[:, [marker]])
        alone = scores(one).by_family
        assert np.allclose(together.loc[alone.index], alone) and alone.abs().max().all()


def test_sporadic_fit_is_the_binomial_among_relatives():
    families = simulate_families(TraitModel("sporadic", penetrance=0.2), 30)
    relatives = families.table.affected[~families.table.proband]
    row = genetics.segregation(
        families, "sporadic", ascertainment="proband"
    ).table.iloc[0]
    assert row.estimate == pytest.approx(relatives.mean(), abs=1e-4)
    for end in (row.ci_low, row.ci_high):
        log = np.log(np.where(relatives, end, 1 - end)).sum()
        assert 2 * (row.log_likelihood - log) == pytest.approx(
            chi2.isf(0.05, 1), abs=0.1
        )


@pytest.mark.parametrize("least", [2, 3])
def test_families_referred_for_their_cases_do_not_inflate_penetrance(least):
    truth = TraitModel("dominant", 0.03, 0.25, 0.002)
    families = simulate_families(truth, 35, tested=0.7, min_affected=least)
    known = {"frequency": 0.03, "phenocopy": 0.002}
    fit = genetics.segregation(families, "dominant", **known)
    plain = genetics.segregation(families, "dominant", ascertainment="proband", **known)
    assert fit.table.ci_low.iloc[0] < 0.25 < plain.table.ci_low.iloc[0]
    assert "Allowed for recruitment" in fit.notes[-1]


def test_the_lower_limit_allows_for_a_referral_too_mild_to_detect():
    truth = TraitModel("dominant", 0.03, 0.2, 0.002)
    people = simulate_families(truth, 120, tested=0.7).table
    cases = people.groupby("family", sort=False).affected.sum()
    # Consecutive patients would give more families with one case.
    kept = [
        cases.index[cases.clip(upper=3) == k][:n]
        for k, n in ((1, 14), (2, 15), (3, 11))
    ]
    families = genetics.Pedigree(people[people.family.isin(np.concatenate(kept))])
    known = {"frequency": 0.03, "phenocopy": 0.002}
    fit = genetics.segregation(families, "dominant", **known)
    plain = genetics.segregation(families, "dominant", ascertainment="proband", **known)
    assert "no clear sign" in fit.notes[-1]
    assert fit.table.estimate.item() == plain.table.estimate.item() > 0.2
    assert fit.table.ci_low.item() < min(0.2, 0.9 * plain.table.ci_low.item())


def test_intervals_cover_the_penetrance():
    truth, rows = TraitModel("dominant", 0.01, 0.3, 0.005), []
    for seed in range(12):
        families = simulate_families(truth, 25, tested=0.5, random_state=seed)
        fit = genetics.segregation(families, "dominant", ascertainment="proband")
        rows.append(fit.table.iloc[0])
    table = pd.DataFrame(rows)
    assert ((table.ci_low < 0.3) & (table.ci_high > 0.3)).sum() >= 10
    assert abs(table.estimate.mean() - 0.3) < 0.05


def test_ratios_by_hand():
    pedigree = nuclear(
        2,
        age=[60, 50, 20, 30],
        onset=[None, 39.5, 10, None],
        proband=[0, 0, 1, 0],
        affected=[0, 1, 1, 0],
    )
    assert genetics.recurrence_risk(pedigree, 0.01).table.estimate[
        "first"
    ] == pytest.approx(100 / 3)
    rates = pd.DataFrame({"male": [10, 100], "female": [20, 200]}, [0, 35])
    row = genetics.standardised_incidence(pedigree, rates).table.loc["first"]
    expected = (35 * 10 + 25 * 100 + 35 * 20 + 5 * 200 + 30 * 20) / 1e5
    assert row.expected == pytest.approx(expected)
    assert row.p == pytest.approx(poisson.sf(0, expected))
    assert row.ci_high == pytest.approx(chi2.ppf(0.975, 4) / 2 / expected)


def test_aggregation_tests_hold_their_level():
    table = simulate_families(TraitModel("sporadic", penetrance=0.1), 12).table
    rng, p = np.random.default_rng(0), []
    for _ in range(40):
        ill = table.proband | (rng.random(len(table)) < 0.1)
        families = Pedigree(table.assign(affected=ill))
        ratio = genetics.recurrence_risk(families, 0.1).table.p["first"]
        p.append((ratio, genetics.kinship_test(families, 99).p_value))
    assert ((np.array(p) <= 0.05).sum(axis=0) <= 5).all()


def test_sharing_of_a_sib_pair():
    pedigree = nuclear(
        2,
        affected=[0, 0, 1, 1],
        rs1=["1/2", "3/4", "1/3", "1/3"],
        rs2=["1/2", "3/4", "1/3", "2/4"],
        rs3=["1/1", "3/3", "1/3", "1/3"],
    )
    table = genetics.allele_sharing(pedigree).table
    assert np.allclose(table.estimate, [0.5, -0.5, 0], atol=1e-5)
    assert table.p["rs1"] < 0.25 and table.p["rs2"] == 1
    pedigree.markers.calls[:, 2] = -1  # as after blanking Mendelian errors
    assert list(genetics.allele_sharing(pedigree).table.p.isna()) == [0, 0, 1]


def test_sharing_holds_its_level():
    model, markers = (
        TraitModel("dominant", 0.05, 0.8),
        {f"m{m}": 0.5 for m in range(60)},
    )
    families = simulate_families(model, 2, markers=markers, alleles=2, min_affected=4)
    p = genetics.allele_sharing(families, n_simulations=19).table.p
    assert (p <= 0.1).sum() <= 11 and 0.35 < p.mean() < 0.7


def test_heterogeneity_lod_finds_the_linked_share():
    model = TraitModel("dominant", 0.01, 0.95, 0.001)
    pedigree = simulate_families(
        model, 40, markers={"m": 0, "far": 0.5}, min_affected=4
    )
    unlinked = pedigree.links.family >= 20
    pedigree.markers.calls[unlinked, 0] = pedigree.markers.calls[unlinked, 1]
    row = genetics.linkage(pedigree, model).table.loc["m"]
    assert row.hlod > row.lod + 1 and 0.3 < row.alpha < 0.75


def test_expected_lod_of_a_family_of_unknown_phase():
    pedigree = nuclear(5, affected=[1, 0, 1, 1, 0, 0, 1])
    model = TraitModel("dominant", 1e-4, 1, 0)
    plan = genetics.expected_lod(pedigree, model, theta=0, alleles=4, n_simulations=400)
    assert plan.table.highest.iloc[0] == pytest.approx(4 * np.log10(2))
    # The father must be heterozygous; a like mother hides some meioses.
    assert 0.62 < plan.table.estimate.iloc[0] / (4 * np.log10(2)) < 0.8
    assert plan.power == 0


def test_hidden_mendelian_errors_name_the_people():
    rows = pd.DataFrame([*COUPLE, *((c, 1, 2, 2) for c in (3, 4, 5))], columns=COLUMNS)
    rows = rows.assign(affected=[0, 1, 1, 1, 0], rs1=["", "", "1/1", "2/2", "3/3"])
    with pytest.raises(InputError, match=r"inconsistency at rs1\. Check 3, 4, 5"):
        genetics.linkage(Pedigree(rows), TraitModel())
    lenient = genetics.linkage(Pedigree(rows, mendel="blank"), TraitModel())
    assert lenient.table.lod["rs1"] == 0 and "Left out family" in lenient.notes[-1]


def test_bad_input():
    pedigree = nuclear(1, affected=[0, 0, 1])
    for call, message in [
        (lambda: genetics.segregation(pedigree), "No proband"),
        (lambda: genetics.segregation(pedigree.table), "needs a Pedigree"),
        (lambda: genetics.linkage(pedigree, TraitModel()), "no marker"),
        (lambda: genetics.recurrence_risk(pedigree, 5), "above 0 and below 1"),
        (lambda: genetics.log_likelihood(pedigree, TraitModel(shape=2)), "age"),
        (lambda: TraitModel(penetrance=80), "from 0 to 1"),
        (lambda: TraitModel("additive"), "not known"),
        (
            lambda: genetics.log_likelihood(
                pedigree, TraitModel("dominant", 0.1, 1, 0, mutation=0)
            ),
            "cannot occur.*Check 1, 2, 3",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            call()
