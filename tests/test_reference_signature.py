import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact, spearmanr

import rare_omics as ro
from rare_omics.reference.study_effect import remove_study_effect

signature, concordance = ro.reference.signature, ro.reference.concordance
GENES = 800
BASE = np.random.default_rng(0).normal(7, 1.5, GENES)
DISEASE = np.r_[np.full(40, 2.5), np.full(40, -2.5), np.zeros(GENES - 80)]


def draw(count, rng, shift=0):
    means = 2 ** (BASE + shift) * rng.gamma(8, 1 / 8, (count, GENES))
    return pd.DataFrame(rng.poisson(means * rng.uniform(0.5, 2, (count, 1))))


RNG = np.random.default_rng(1)
TUMORS, NORMALS = draw(15, RNG, DISEASE), draw(15, RNG)


def test_planted_genes_are_found():
    found = signature(TUMORS, NORMALS)
    assert sorted(found.up) == list(range(40))
    assert set(found.down) <= set(range(40, 80)) and len(found.down) >= 38
    assert found.confounded and "confounded" in found.summary + found.methods
    sets = {"planted": range(40), "other": range(100, 140)}
    enriched = ro.pathways.ora(found.up, sets, found.universe).table["p"]
    assert enriched["planted"] < 1e-20 and enriched["other"] == 1
    table = found.table
    covered = (table.ci_low < DISEASE) & (table.ci_high > DISEASE)
    assert 0.92 < covered[found.universe].mean() < 0.98


def test_the_textbook_variant_is_the_count_model():
    options = {"test": "lrt", "min_count": 20}
    ours = signature(TUMORS, NORMALS, k=0, fold_change="means", **options).table
    counts = pd.concat([NORMALS, TUMORS], ignore_index=True)
    plain = ro.differential.negative_binomial(counts, np.arange(30) // 15, **options)
    pd.testing.assert_frame_equal(ours[plain.table.columns], plain.table, rtol=1e-4)


@settings(max_examples=3, phases=[Phase.generate])
@given(st.integers(0, 1000))
def test_order_changes_nothing_and_swapping_mirrors(seed):
    shuffled = TUMORS.sample(frac=1, random_state=seed)
    mirror = signature(
        NORMALS, shuffled.sample(frac=1, axis=1, random_state=seed)
    ).table
    table = signature(TUMORS, NORMALS).table
    assert np.allclose(
        table.estimate, -mirror.estimate[table.index], atol=1e-6, equal_nan=True
    )
    assert np.allclose(table.p, mirror.p[table.index], rtol=1e-3, equal_nan=True)


def test_ruvg_removes_a_shared_factor_but_not_the_disease():
    rng = np.random.default_rng(2)
    loadings, batch = rng.normal(0, 0.7, GENES), np.tile([[-1], [1]], (8, 1))
    tumors, normals = (draw(16, rng, each + batch * loadings) for each in (DISEASE, 0))
    adjusted, plain = (signature(tumors, normals, k=k) for k in (1, 0))
    assert adjusted.table.se.median() < 0.8 * plain.table.se.median()

    broad = rng.normal(size=GENES)
    guarded = signature(draw(16, rng, broad), NORMALS, k=2)
    assert guarded.factors.empty and "remove the disease" in " ".join(guarded.notes)
    assert guarded.table.estimate.corr(pd.Series(broad)) > 0.95


@pytest.mark.parametrize("adjacent", [0, 1, 3])
def test_false_positive_rate(adjacent):
    rng, p = np.random.default_rng(adjacent), []
    for _ in range(5):
        study = rng.standard_t(3, GENES) / 2 if adjacent else 0
        own = draw(adjacent, rng) if adjacent else None
        found = signature(draw(12, rng), draw(12, rng, study), own)
        assert len(found.up + found.down) == 0
        p.extend(found.table.p.dropna())
    assert 0.025 < np.mean(np.array(p) < 0.05) < 0.062


def test_adjacent_normals_remove_the_study_effect():
    rng = np.random.default_rng(3)
    study = rng.normal(0, 0.5, GENES)
    borrowed, few = draw(20, rng, study), draw(3, rng)
    both = signature(TUMORS, borrowed, few)
    errors = [
        (fit.table.estimate - DISEASE).std()
        for fit in (both, signature(TUMORS, few), signature(TUMORS, borrowed))
    ]
    assert errors == sorted(errors) and not both.confounded
    assert both.table.study_effect.corr(pd.Series(-study)) > 0.7


@pytest.mark.parametrize("adjacent", [1, 2, 6])
def test_adjacent_normals_never_empty_a_signature(adjacent):
    rng = np.random.default_rng(adjacent)
    found = signature(
        TUMORS, draw(20, rng, rng.normal(0, 0.3, GENES)), draw(adjacent, rng)
    )
    called = np.array(found.up + found.down)
    assert (called < 80).sum() >= 70 and (called >= 80).sum() <= 6


def test_one_adjacent_normal_is_not_given_the_spread_of_noisier_normals():
    rng = np.random.default_rng(0)
    tumors, adjacent = (rng.normal(size=(count, GENES)) / 2 for count in (30, 1))
    tests, _ = remove_study_effect(tumors, rng.normal(size=(30, GENES)), adjacent)
    assert np.median(tests.se) < 0.4 and np.mean(tests.p < 0.05) < 0.06


def test_concordance_matches_scipy():
    rng = np.random.default_rng(4)
    first = signature(TUMORS, draw(10, rng, rng.normal(size=GENES)))
    second = signature(TUMORS, NORMALS)
    row = concordance(first, second).table.iloc[0]
    genes = np.intersect1d(first.universe, second.universe)
    one, other = (each.table.loc[genes] for each in (first, second))
    crossed = pd.crosstab(one.direction != "", other.direction != "")
    assert row.p == pytest.approx(
        fisher_exact(crossed, "greater").pvalue, rel=1e-6, abs=0
    )
    assert row.correlation == pytest.approx(spearmanr(one.estimate, other.estimate)[0])
    mirror = concordance(signature(NORMALS, TUMORS), second).table.iloc[0]
    assert (mirror.jaccard, mirror.sign_agreement) == (0, 0)


def test_empty_signatures_can_be_compared_and_drawn():
    empty = signature(NORMALS[:2], NORMALS[2:4])
    agreement = concordance({"$a^$": empty, "b": empty}, empty)
    assert agreement.table.jaccard.isna().all() and agreement.table.p.eq(1).all()
    for ax in (empty.plot(), agreement.plot(), agreement.plot(name="$a^$")):
        ax.figure.canvas.draw()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"normals": np.log2(NORMALS + 1)}, "normals: These look like log"),
        ({"normals": NORMALS[:1]}, "one sample"),
        ({"normals": NORMALS.add_prefix("g")}, "name genes in one way"),
        ({"normals": NORMALS.mul(NORMALS.index != 3, axis=0)}, "no reads: normals: 3"),
        ({"adjacent": TUMORS[:2]}, "same samples"),
        ({"adjacent": NORMALS[:2]}, "same samples"),
        ({"max_q": 5}, "max_q"),
        ({"controls": ["ACTB"]}, "controls must name"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ro.InputError, match=message):
        signature(**{"tumors": TUMORS, "normals": NORMALS} | change)


def test_kidney_chromophobe(shared):
    folder = shared / "data" / "gtex_tcga_counts"
    counts = pd.read_parquet(folder / "counts.parquet").set_index("sample").iloc[:, ::4]
    sheet = pd.read_csv(folder / "samples.tsv.gz", sep="\t", index_col=0)
    tumors, adjacent, gtex = (
        counts.loc[
            sheet.query("group == @group and cohort in ('KICH', 'kidney')").index
        ]
        for group in ("tumor", "adjacent_normal", "gtex_normal")
    )
    agreement = concordance(signature(tumors, gtex), signature(tumors, adjacent))
    assert agreement.table["correlation"].item() > 0.77

    groups = (tumors, adjacent, gtex)
    logs = ro.differential.log_cpm(pd.concat(groups).loc[:, adjacent.median() > 10])
    tumors, adjacent, gtex = (logs.loc[each.index].to_numpy() for each in groups)
    rng, wins = np.random.default_rng(0), []
    for _ in range(20):
        few, rest = np.split(rng.permutation(adjacent), [3])
        truth, alone = (tumors.mean(axis=0) - x.mean(axis=0) for x in (rest, few))
        both = remove_study_effect(tumors, gtex, few)[0].estimates[0]
        wins.append(spearmanr(both, truth)[0] > spearmanr(alone, truth)[0])
    assert np.mean(wins) >= 0.8
