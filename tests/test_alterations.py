"""Copy number, the classes in an oncoplot, lollipops, and microRNA targets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_hex

import rare_omics as ro
from rare_omics.mutations import copy_number, lollipop, oncoplot
from rare_omics.mutations.classes import SHADES
from rare_omics.pathways._padma.mirna import predicted

COLUMNS = ["sample", "chromosome", "start", "end", "value"]
MAF = pd.DataFrame(
    [
        ("P1", "TP53", "Missense_Mutation", "p.R175H"),
        ("P2", "TP53", "Missense_Mutation", "p.Arg175Cys"),
        ("P3", "TP53", "Nonsense_Mutation", "R342*"),
        ("P3", "TP53", "Silent", "p.P72="),
        ("P4", "KRAS", "Missense_Mutation", "p.G12D"),
    ],
    columns=["Tumor_Sample_Barcode", "Hugo_Symbol", "Variant_Classification", "HGVSp"],
)


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from(["GRCh37", "GRCh38"]))
def test_the_fraction_altered_is_the_share_of_the_segments_length(seed, build):
    rng = np.random.default_rng(seed)
    rows = [
        (sample, f"chr{chromosome}", start + 1, end, rng.normal(0, 0.3))
        for sample in "AB"
        for chromosome in (1, 13, 22)
        for start, end in np.sort(rng.choice(50_000_000, 8, False)).reshape(4, 2)
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    size = table["end"] - table["start"] + 1
    changed = (size * (table["value"].abs() > 0.2)).groupby(table["sample"]).sum()
    found = copy_number(table, build=build).table["fraction_altered"]
    assert np.allclose(found, changed / size.groupby(table["sample"]).sum())


def test_the_build_is_inferred_checked_and_moves_the_centromere():
    # The centromere of 12 lies at 35.8 Mb in GRCh37, and at 35.5 Mb in GRCh38.
    between = pd.DataFrame([("A", "12", 35_600_000, 35_700_000, 1.0)], columns=COLUMNS)
    assert copy_number(between, build="hg19").arms.loc["A", "12p"] == 1
    assert copy_number(between, build="hg38").arms.loc["A", "12q"] == 1
    for build, row in {"GRCh37": ("9", 141_000_000), "GRCh38": ("17", 83e6)}.items():
        long = pd.DataFrame([("A", row[0], 1, row[1], 1.0)], columns=COLUMNS)
        assert copy_number(long).build == build
    with pytest.raises(ro.InputError, match="past the ends"):
        copy_number(long, build="GRCh37")


def test_every_form_gives_the_same_arms():
    rows = [
        ("A", "3", 1, 198e6, -0.9),
        ("A", "8", 1, 145e6, 0),
        ("A", "1", 1, 248e6, 0),
    ]
    rows += [
        ("B", "3", 1, 198e6, 0),
        ("B", "8", 1, 145e6, 0.6),
        ("B", "1", 1, 248e6, 0),
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    arms = copy_number(table).arms.dropna(axis=1)
    assert arms["3q"].tolist() == [-1, 0]
    genes = ro.io.segments_to_genes(table, "hg38").values
    for form in (
        table.set_axis(["ID", "chrom", "loc.start", "loc.end", "seg.mean"], axis=1),
        ro.io.segments_to_regions(table).values,
        genes,
        (2 * 2**genes).round(),
        arms,
        arms.map({-1: "loss", 0: "neutral", 1: "gain"}.get),
    ):
        pd.testing.assert_frame_equal(copy_number(form).arms[arms.columns], arms)


def drawn_cells(figure):
    """The names of the colours in each gene's row."""
    ax = next(each for each in figure.axes if each.get_label() == "genes")
    names = {to_hex(shade): name for name, shade in SHADES.items()}
    genes = [each.get_text() for each in ax.get_yticklabels()]
    rows = np.split(np.asarray(ax.images[0].get_array()), len(genes))
    return {
        gene: {names[to_hex(e)] for e in row.reshape(-1, 4)} - {"Wild type"}
        for gene, row in zip(genes, rows, strict=True)
    }


@pytest.fixture
def cohort(tmp_path):
    MAF.to_csv(tmp_path / "mutations.maf", sep="\t", index=False)
    return ro.read_cohort(tmp_path)


def test_a_cohort_keeps_its_variant_classes(cohort):
    assert drawn_cells(oncoplot(cohort))["TP53"] == {"Missense", "Truncating"}
    first, second = cohort.subset(["P1", "P4"]), cohort.subset(["P2", "P3"])
    assert set(first.calls["mutations"]["patient"]) == {"P1", "P4"}
    assert drawn_cells(oncoplot(first.join(second))) == drawn_cells(oncoplot(cohort))


def test_the_calls_are_saved_with_the_cohort(cohort, tmp_path):
    pytest.importorskip("mudata")
    ro.io.save_cohort(cohort, path := tmp_path / "cohort.h5mu")
    assert ro.read_cohort(path).calls["mutations"].equals(cohort.calls["mutations"])


def test_the_oncoplot_shows_a_cohorts_copy_number_and_fusions(cohort):
    ids = cohort.patients
    copies = pd.DataFrame({"TP53": [-2, -1, 0, 1], "MDM2": [0, 0, 1, 2]}, ids)
    fusions = pd.DataFrame({"SS18--SSX1": [0, 1, 0, 0]}, ids)
    whole = cohort.with_layer("cna", copies).with_layer("fusions", fusions)
    assert drawn_cells(oncoplot(whole, ["TP53", "MDM2", "SSX1"])) == {
        "TP53": {"Missense", "Truncating", "Deep deletion"},
        "MDM2": {"Amplification"},
        "SSX1": {"Fusion"},
    }
    assert set(drawn_cells(oncoplot(whole))) == {"TP53", "KRAS", "SS18", "SSX1"}
    plain = oncoplot(whole, copy_number=False, fusions=False)
    assert drawn_cells(plain) == drawn_cells(oncoplot(cohort))


def test_lollipops_count_patients_at_each_residue(cohort):
    for source in (MAF, cohort):
        ax = lollipop(source, "TP53")
        dots = {e.get_label(): e.get_offsets().tolist() for e in ax.collections[1::2]}
        assert dots == {"Missense": [[175, 2]], "Truncating": [[342, 1]]}
        assert "393 amino acids" in ax.get_xlabel()
    with pytest.raises(ro.InputError, match="protein changes"):
        lollipop(MAF.drop(columns="HGVSp"), "TP53")


def test_precursors_and_mature_forms_find_their_targets():
    names = ["hsa-mir-21", "hsa-miR-21-5p", "hsa.miR.21.3p", "hsa-mir-211", "U6"]
    pairs = predicted(pd.Index(names), pd.Index(["PDCD4"]))
    assert set(pairs["mirna"]) == {"hsa-mir-21", "hsa-miR-21-5p"}


def test_padma_links_the_predicted_targets_that_the_cohort_bears_out():
    rng = np.random.default_rng(0)
    mirna = pd.DataFrame(
        rng.normal(size=(40, 2)), columns=["hsa-mir-21", "hsa-mir-183"]
    )
    rna = pd.DataFrame(rng.normal(8, 0.5, (40, 2)), columns=["PDCD4", "ACTB"])
    rna = rna.sub(mirna["hsa-mir-21"], axis=0)
    found = ro.pathways.padma({"rna": rna, "mirna": mirna}, {"set": list(rna)})
    used = found.patient(0).features.query("layer == 'mirna'")
    assert used[["gene", "feature"]].to_numpy().tolist() == [["PDCD4", "hsa-mir-21"]]
