import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rare_omics as ro
from rare_omics.core.exact import odds_ratio, tails
from rare_omics.mutations._oncoplot import cell_classes, staircase
from rare_omics.mutations.inputs import load

COLUMNS = ["Tumor_Sample_Barcode", "Hugo_Symbol", "Variant_Classification"]


def cohort(n, seed=0, hypermutated=0.1, genes=60, shift=0.0):
    """Independent genes; g00 to g03 ignore burden. Odd patients have more of it."""
    rng = np.random.default_rng(seed)
    groups = np.arange(n) % 2
    rate = rng.lognormal(shift * groups, 0.8)
    rate *= np.where(rng.random(n) < hypermutated, 30, 1)
    chances = np.tile(1 - np.exp(-0.12 * rate[:, None]), genes)
    chances[:, :4] = 0.4
    table = pd.DataFrame(
        rng.random(chances.shape) < chances,
        index=[f"P{number:03}" for number in range(n)],
        columns=[f"g{number:02}" for number in range(genes)],
        dtype=int,
    )
    return table, pd.Series(groups, table.index)


def as_maf(table):
    pairs = table.stack()
    return pd.DataFrame(
        [(*k, "Missense_Mutation") for k in pairs.index[pairs == 1]], columns=COLUMNS
    )


@pytest.mark.parametrize(
    ("cells", "p", "odds"),
    [  # R 4.2.2, mantelhaen.test(exact = TRUE), whose roots are good to about 1e-4
        (
            [[9, 2, 3, 6], [14, 4, 1, 2], [3, 3, 2, 8]],
            [0.9992553029, 0.005294312893],
            [5.734722213, 1.425643968, 26.47835901],
        ),
        (
            [[5, 6, 7, 0], [2, 9, 4, 0], [8, 1, 3, 0]],
            [0.0002051116305, 1],
            [0, 0, 0.2835086083],
        ),
    ],
)
def test_the_exact_test_agrees_with_r(cells, p, odds):
    cells = np.array([cells])
    assert tails(cells)[:, 0] == pytest.approx(p, rel=1e-8)
    assert np.exp(odds_ratio(cells)[:, 0]) == pytest.approx(odds, rel=1e-3)


@given(st.lists(st.integers(0, 6), min_size=24, max_size=24))
def test_tails_agree_with_enumeration(counts):
    cells = np.reshape(counts, (2, 3, 4)) + np.array([1, 0, 0, 0])
    for strata, found in zip(cells, tails(cells).T, strict=True):
        laws = [
            stats.hypergeom.pmf(np.arange(13), a + b + c + d, c + d, b + d)
            for a, b, c, d in strata
        ]
        law, seen = np.convolve(np.convolve(*laws[:2]), laws[2]), strata[:, 3].sum()
        assert found == pytest.approx([law[: seen + 1].sum(), law[seen:].sum()])


def test_an_overwhelming_association_keeps_its_estimate():
    cells = np.array([[[1000, 10, 10, 1000]]])
    assert tails(cells)[0, 0] == 1 and 0 < tails(cells)[1, 0] < 1e-300
    assert odds_ratio(cells)[0, 0] == pytest.approx(np.log(10_000), abs=0.1)


def test_without_adjustment_it_is_fishers_test_on_the_assayed():
    table = cohort(50)[0].astype(float)
    table.iloc[:10, 1] = np.nan
    result = ro.mutations.interactions(table, list(table)[:4], adjust=False).table
    for pair, row in result.iterrows():
        counts = pd.crosstab(table[pair[0]], table[pair[1]]).to_numpy()
        sides = [
            stats.fisher_exact(counts, side).pvalue for side in ("less", "greater")
        ]
        assert row.p == pytest.approx(min(1, 2 * min(sides)))
        assert (row.both, row.assayed) == (counts[1, 1], counts.sum())


@pytest.mark.parametrize("n", [20, 60, 200])
@pytest.mark.parametrize("hypermutated", [0, 0.1])
def test_false_positives(n, hypermutated):
    pairs, genes = [], []
    for seed in range(6):
        table, groups = cohort(n, seed, hypermutated, shift=1)
        pairs += list(ro.mutations.interactions(table, list(table)[:15]).table.p)
        genes += list(ro.mutations.compare(table, groups).table.p)
    assert np.mean(np.array(pairs) <= 0.05) <= 0.065
    assert np.mean(np.array(genes) <= 0.05) <= 0.065


def test_planted_effects_are_found_among_hypermutators():
    table, groups = cohort(200, shift=1)
    table["rival"] = (1 - table.g00) * table.g01
    table["partner"] = table.g02 * table.g03
    table["marker"] = (1 - groups) * table.g01
    pairs = ro.mutations.interactions(table, ["g00", "g02", "rival", "partner"]).table
    assert pairs.pattern["g00", "rival"] == "exclusive"
    assert pairs.pattern["g02", "partner"] == "co-occurring"
    result = ro.mutations.compare(table, groups).table
    assert result.index[0] == "marker"
    assert list(result.loc["marker", ["group", "pattern"]]) == [0, "specific"]
    assert result.pattern["g00"] == "shared"


@pytest.mark.parametrize("ratio", [2, 8])
def test_burden_does_not_hide_an_excess_in_the_less_mutated_group(ratio):
    rng, low = np.random.default_rng(ratio), pd.Series(np.arange(90) < 50)
    chances = np.where(low, 0.02, 0.02 * ratio)[:, None]
    table = pd.DataFrame(rng.random((90, 900)) < chances).add_prefix("g").astype(int)
    table["driver"] = 1 * (np.arange(90) < 20)
    result = ro.mutations.compare(table, low.map({True: "low", False: "high"}))
    assert result.table.q["driver"] < 1e-3 and (result.table.q <= 0.05).sum() <= 2
    assert list(result.table.loc["driver", ["group", "reference"]]) == ["low", "high"]
    passengers = result.by_group.xs("high", level="group").drop("driver")
    assert ((passengers.ci_low <= 0) & (passengers.ci_high >= 0)).mean() > 0.93
    assert ratio == 2 or "burden could explain" in " ".join(result.notes)


def test_the_reference_group_can_be_chosen():
    table, groups = cohort(60)
    one, other = (
        ro.mutations.compare(table, groups, reference=each).table.sort_index()
        for each in (0, 1)
    )
    assert set(zip(one.group, one.reference, strict=True)) == {(1, 0)}
    assert np.allclose(one.p, other.p)
    assert np.allclose(np.log(one.odds_ratio_high), -other.ci_low, atol=1e-4)


def test_strata_explain_exclusivity_between_cancers():
    table, groups = cohort(200)
    table["a"], table["b"] = groups * table.pop("g00"), (1 - groups) * table.pop("g01")
    assert ro.mutations.interactions(table, ["a", "b"]).table.p.item() < 0.01
    assert (
        ro.mutations.interactions(table, ["a", "b"], strata=groups).table.p.item() == 1
    )


def test_a_smaller_panel_is_not_a_lower_burden():
    table, groups = cohort(200, genes=200)
    table = table.astype(float)
    table.loc[groups == 1, "g50":] = np.nan
    result = ro.mutations.compare(table, groups)
    assert any("50 genes that all assays cover" in note for note in result.notes)
    assert result.table.q.min() > 0.05 and result.table.p["g60"] == 1


def test_every_form_and_order_of_input_gives_one_answer(tmp_path):
    table, groups = cohort(40)
    table.iloc[0] = 0
    maf = as_maf(table).sample(frac=1, random_state=0)
    maf.rename(columns=str.lower).to_csv(tmp_path / "calls.csv", sep=";", index=False)
    study = ro.Cohort({"mutations": table}, clinical=groups.to_frame("type"))
    expected = ro.mutations.compare(study, "type").table
    pairs = ro.mutations.interactions(study).table
    for source, options in [
        (table.iloc[::-1, ::-1], {}),
        (table.astype(bool), {}),
        (maf, {"sequenced": table.index}),
        (tmp_path / "calls.csv", {"sequenced": table.index}),
    ]:
        found = ro.mutations.compare(source, groups[::-1], **options).table
        pd.testing.assert_frame_equal(found, expected)
        pd.testing.assert_frame_equal(
            ro.mutations.interactions(source, **options).table, pairs
        )
    split = ro.mutations.compare(dict(iter(table.groupby(groups))))
    pd.testing.assert_frame_equal(split.table, expected)


def test_denominators_second_tumours_and_repeated_calls():
    maf = pd.DataFrame(
        [
            ("TCGA-AA-0001-01A", "TP53", "Missense_Mutation", 5),
            ("TCGA-AA-0001-01A", "TP53", "Missense_Mutation", 5),
            ("TCGA-AA-0001-01A", "TP53", "Nonsense_Mutation", 9),
            ("TCGA-AA-0001-06A", "KRAS", "Missense_Mutation", 1),
            ("TCGA-AA-0002-01A", "KRAS", "Frame_Shift_Del", 1),
            ("TCGA-AA-0003-01A", "KRAS", "Silent", 2),
        ],
        columns=[*COLUMNS, "Start_Position"],
    )
    options = {
        "sequenced": [f"TCGA-AA-000{number}" for number in range(1, 5)],
        "panels": {"TCGA-AA-0002": ["KRAS"]},
    }
    table = ro.mutations.frequencies(maf, **options).table
    assert table[["mutated", "assayed"]].T.to_dict("list") == {
        "KRAS": [1, 4],
        "TP53": [1, 3],
    }
    interval = stats.binomtest(1, 3).proportion_ci()
    assert list(table.loc["TP53", ["ci_low", "ci_high"]]) == pytest.approx(interval)
    burden = ro.mutations.burden(maf, 2, **options).table
    assert list(burden.estimate) == [1, 0.5, 0, 0]
    assert burden.ci_high.iloc[0] == pytest.approx(stats.chi2.ppf(0.975, 6) / 4)
    data = load(maf, options)
    cells = cell_classes(data.table, data.calls).to_numpy()
    assert cells[:2].tolist() == [
        ["Wild type", "Several"],
        ["Truncating", "Not assayed"],
    ]


def test_patients_who_are_left_out_are_named():
    table, groups = cohort(30)
    study = ro.Cohort(
        {"mutations": table[1:], "rna": table + 0.5},
        clinical=groups.drop("P005").to_frame("type").reindex(table.index),
    )
    notes = " ".join(ro.mutations.compare(study, "type").notes)
    assert "without mutation data: P000" in notes and "no groups: P005" in notes


def test_a_gene_that_one_table_lacks_is_ambiguous():
    table, groups = cohort(80)
    parts = {"a": table[groups == 0], "b": table[groups == 1].drop(columns="g00")}
    with pytest.raises(ro.InputError, match="absent="):
        ro.mutations.compare(parts)
    assert (
        ro.mutations.compare(parts, absent="wild type").table.pattern["g00"]
        == "specific"
    )
    assert ro.mutations.compare(parts, absent="not assayed").table.p["g00"] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t, g: ro.mutations.frequencies(t * 2), "other than 0 and 1"),
        (lambda t, g: ro.mutations.frequencies(t.to_numpy()), "must be a MAF"),
        (lambda t, g: ro.mutations.frequencies(t, ["TP53"]), "None of the genes"),
        (
            lambda t, g: ro.mutations.frequencies(t, sequenced=t.index),
            "applies to a MAF",
        ),
        (lambda t, g: ro.mutations.frequencies(t, sequence=[]), "not known"),
        (lambda t, g: ro.mutations.burden(t, 38e6), "impossible"),
        (lambda t, g: ro.mutations.burden(t, g[1:] + 1), "P000"),
        (lambda t, g: ro.mutations.compare(t.T, g), "transposed"),
        (lambda t, g: ro.mutations.compare(t, g * 0), "2 to 50 levels"),
        (lambda t, g: ro.mutations.compare(t), "Give either"),
        (
            lambda t, g: ro.mutations.compare(t, g, burden=t.sum(axis=1) / 38),
            "not a rate",
        ),
        (lambda t, g: ro.mutations.interactions(t * 0), "there are 0"),
        (
            lambda t, g: ro.mutations.oncoplot(t, clinical=t.index.to_series()),
            "too many",
        ),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ro.InputError, match=message):
        call(*cohort(30))


def test_figures_keep_everyone_and_treat_names_as_text():
    table, groups = cohort(30)
    table = table.rename(columns={"g00": r"$\bad{$"})
    clinical = pd.DataFrame(
        {"age": np.arange(30.0), "$x^$": groups.map({0: "_a", 1: None})}
    )
    figure = ro.mutations.oncoplot(table, clinical=clinical, groups=groups[1:])
    figure.canvas.draw()
    axes = {ax.get_label(): ax for ax in figure.axes}
    assert axes["tracks"].images[0].get_array().shape[:2] == (3, 30)
    assert {"unknown", "_a"} <= {
        t.get_text() for t in axes["key"].get_legend().get_texts()
    }
    order = staircase(table, table.sum(axis=1), groups)
    assert groups[order].is_monotonic_increasing
    assert table.loc[order[:15]].iloc[:, 0].is_monotonic_decreasing
    for result in (
        ro.mutations.compare(table, groups),
        ro.mutations.interactions(table, 2),
    ):
        result.plot().figure.canvas.draw()


def test_seven_rare_cancers(shared):
    folder = shared / "data" / "rare_tcga"
    wanted = [*COLUMNS, "Start_Position", "FILTER"]
    mafs = {
        p.parent.name: ro.io.read_maf(p, wanted)
        for p in sorted(folder.glob("*/*.maf.*"))
    }
    thymoma = ro.mutations.frequencies(mafs["thym"]).table.loc["GTF2I"]
    assert (thymoma.mutated, thymoma.assayed) == (60, 123)
    pairs = ro.mutations.interactions(mafs["uvm"]).table
    assert pairs.pattern[pairs.q <= 0.05].to_dict() == {("GNAQ", "GNA11"): "exclusive"}
    table = ro.mutations.compare(mafs).table
    known = {
        "thym": ["GTF2I"],
        "uvm": ["GNAQ", "GNA11", "SF3B1"],
        "tgct": ["KIT"],
        "acc": ["CTNNB1"],
    }
    for cancer, genes in known.items():
        assert set(zip(table.group[genes], table.pattern[genes], strict=True)) == {
            (cancer, "specific")
        }
    assert set(table.pattern[["TP53", "BAP1", "HRAS"]]) == {"shared, uneven"}
    assert table.q[["TTN", "MUC16"]].min() > 0.05


def test_a_batchs_artefacts_are_no_findings():
    table, centre = cohort(120, hypermutated=0)
    table.loc[centre == 0, ["g00", "g01"]] = 0
    table.loc[centre == 1, ["g00", "g01"]] = 1
    groups = centre.where(np.arange(120) % 5 > 0, 1 - centre)
    clinical = pd.DataFrame({"centre": centre, "type": groups})
    study = ro.Cohort({"mutation": table}, clinical=clinical, batch="centre")
    assert ro.mutations.compare(table, groups).table.q["g00"] < 0.01
    assert ro.mutations.compare(study, "type").table.q.min() > 0.05
    assert ro.mutations.interactions(table).table.q.min() < 0.01
    assert ro.mutations.interactions(study).table.q.min() > 0.05
    with pytest.raises(ro.InputError, match="No batch or stratum holds two"):
        ro.mutations.compare(study, "centre")


def test_groups_made_from_the_mutations_are_not_tested_on_them():
    study = ro.simulate.cohort(n=40, k=1).cohort
    with pytest.raises(ro.InputError, match="circular"):
        ro.mutations.compare(study, ro.subtypes.icluster(study, 2))
    fit = ro.subtypes.icluster(study.subset(layers="rna"), 2)
    assert ro.mutations.compare(study, fit).table.q.min() > 0.05


@given(st.lists(st.integers(0, 200), min_size=4, max_size=4))
def test_odds_ratios_and_their_limits_are_scipys(counts):
    theirs = stats.contingency.odds_ratio(np.reshape(counts, (2, 2)))
    expected = [theirs.statistic, *theirs.confidence_interval()]
    ours = np.exp(odds_ratio(np.array([[counts]]))[:, 0])
    assert ours == pytest.approx(expected, rel=1e-5, nan_ok=True)
