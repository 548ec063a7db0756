"""Planted mix-ups are found, and clean cohorts are left alone."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rare_omics as ro
from rare_omics.quality import check

IDS = pd.Index([f"T{number:02}" for number in range(60)])


def layers(seed=0, names=("rna", "methylation", "protein"), features=150):
    """Layers that share 25 factors, as those of real tumours do."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(len(IDS), 25))
    return {
        name: pd.DataFrame(
            rng.normal(8, 2, features)
            + rng.normal(factors @ rng.normal(0, 0.15, (25, features)), 0.5),
            IDS,
        ).add_prefix(name[0])
        for name in names
    }


def problems(tables, **arguments):
    table = check(ro.Cohort(tables, **arguments)).table
    return table.fillna("").set_index("patient")[["layer", "problem", "partner"]]


def as_dict(found):
    return {patient: tuple(row) for patient, row in found.iterrows()}


@settings(max_examples=4)
@given(
    st.integers(0, 999),
    st.lists(st.sampled_from(list(IDS)), min_size=2, max_size=2, unique=True),
)
def test_a_swap_is_blamed_on_its_layer_and_names_the_partner(seed, pair):
    (one, other), tables = pair, layers(seed)
    tables["protein"] = tables["protein"].rename(index={one: other, other: one})
    assert as_dict(problems(tables)) == {
        one: ("protein", "swap", other),
        other: ("protein", "swap", one),
    }


def test_two_layers_cannot_say_which_was_swapped():
    tables = layers(names=("rna", "protein"))
    tables["rna"] = tables["rna"].rename(index={"T03": "T44", "T44": "T03"})
    assert set(problems(tables)["layer"]) == {"rna or protein"}


def test_a_swap_with_a_patient_who_has_one_layer():
    tables = layers(1, ("rna", "protein"))
    tables["protein"] = tables["protein"].iloc[:45]
    tables["rna"] = tables["rna"].rename(index={"T03": "T50", "T50": "T03"})
    assert as_dict(problems(tables))["T03"] == ("rna", "swap", "T50")


def test_labels_that_slipped_by_one_place():
    tables, run = layers(2), IDS[10:15]
    moved = dict(zip(run, np.roll(run, 1), strict=True))
    tables["rna"] = tables["rna"].rename(index=moved)
    found = problems(tables)
    assert set(found.index) == set(run) and set(found["layer"]) == {"rna"}
    assert set(found["problem"]) == {"mismatch"}


def test_a_sample_of_someone_outside_the_cohort():
    tables = layers(3)
    tables["rna"].loc["T07"] = tables["rna"].loc["T59"]
    found = problems({name: table.iloc[:59] for name, table in tables.items()})
    assert as_dict(found) == {"T07": ("rna", "mismatch", "")}


def test_unrelated_layers_flag_nobody_and_say_so():
    tables = {"rna": layers(4)["rna"], "protein": layers(5)["protein"]}
    found = check(ro.Cohort(tables))
    assert found.table.empty and "Hardly any" in found.checks["remark"]["swaps", "rna"]


@pytest.mark.parametrize(("noise", "copies"), [(0, 1), (0, 5), (0.25, 1), (0.25, 2)])
def test_copies_are_found_and_are_no_swaps(noise, copies):
    tables, rng = layers(6), np.random.default_rng(0)
    rna = tables["rna"]
    rna.iloc[1 : 1 + copies] = rng.normal(rna.iloc[0], noise, (copies, 150))
    rna.iloc[1, :20] = np.nan if noise else rna.iloc[1, :20]
    found = problems(tables)
    assert list(found.index) == list(IDS[: 1 + copies])
    assert set(found["problem"]) == {"duplicate"}
    noted = any("T00, T01" in note for note in ro.Cohort(tables).notes)
    assert noted == (noise == 0)


def test_declared_samples_of_one_patient_are_no_duplicates():
    rna = layers(7)["rna"]
    rna.iloc[1] = np.random.default_rng(0).normal(rna.iloc[0], 0.2)
    sheet = pd.DataFrame({"patient": [0, *range(59)]}, IDS)
    assert problems({"rna": rna}, clinical=sheet).empty


def test_shared_private_mutations_but_not_quiet_genomes():
    rng = np.random.default_rng(0)
    mutated = pd.DataFrame(rng.random((60, 900)) < 0.015, IDS).astype(int)
    mutated.iloc[:12] = 0
    mutated.iloc[20, :400] = mutated.iloc[21, 200:600] = 1  # hypermutated
    mutated.loc["T41"] = mutated.loc["T40"]
    copies = pd.DataFrame(rng.integers(-1, 2, (60, 30)).repeat(8, axis=1), IDS)
    copies.iloc[:12] = 0
    found = problems({"mutations": mutated, "copy_number": copies})
    assert sorted(found.index) == ["T40", "T41"]


@pytest.mark.parametrize(("size", "flagged"), [(1, 1), (3, 3), (5, 0)])
def test_a_few_foreign_samples_are_flagged_and_five_are_a_subtype(size, flagged):
    rna = layers(8)["rna"]
    rna.iloc[:size] += np.random.default_rng(0).normal(0, 1.5, 150)
    assert list(problems({"rna": rna}).index) == list(IDS[:flagged])


def test_normal_tissue_at_the_end_of_a_gradient_of_purity():
    cancers, tissues, _ = ro.reference.tissue_medians()
    rng = np.random.default_rng(0)
    tumour, liver = cancers.loc["CHOL"][::12], tissues.loc["liver"][::12]
    own = tumour.to_numpy() + rng.normal(0, 1, (60, len(tumour)))
    normal = np.r_[[1] * 6, rng.uniform(0, 0.3, 54)][:, None]
    rna = normal * liver.to_numpy() + (1 - normal) * own + rng.normal(0, 0.3, own.shape)
    table = check(ro.Cohort({"rna": pd.DataFrame(rna, IDS, tumour.index)})).table
    found = table[table["problem"] == "foreign or normal tissue"]
    assert list(found["patient"]) == list(IDS[:6])
    assert found["evidence"].str.contains("normal liver").all()


@pytest.mark.parametrize("labels", [("F", "M"), ("woman", "man"), (2, 1)])
def test_sex_is_contradicted_but_a_lost_y_is_not_enough(labels):
    rna, male = layers(9)["rna"], np.arange(60) % 2 == 1
    has_y = male & (IDS != "T11")
    rna["probe 1"], rna["probe 2"] = (
        rna["r0"] / 3 + 6 * has_y,
        rna["r1"] / 3 + 6 * ~male,
    )
    sheet = pd.DataFrame(
        {"Gender": np.array(labels)[(male ^ IDS.isin(["T04", "T09"])) * 1]}, IDS
    )
    found = problems({"rna": rna}, clinical=sheet)
    assert sorted(found.index[found["problem"] == "sex mismatch"]) == ["T04", "T09"]


def test_a_man_in_a_cohort_of_women():
    rna = layers(10)["rna"]
    rna[["RPS4Y1", "KDM5D"]] = rna[["r0", "r1"]].add(6 * (IDS == "T30"), axis=0)
    found = problems({"rna": rna}, clinical=pd.DataFrame({"sex": "female"}, IDS))
    assert found["problem"].to_dict() == {"T30": "sex mismatch"}


def test_depth_gaps_units_and_plates():
    tables, rng = layers(11), np.random.default_rng(0)
    plate = np.arange(60) % 3
    tables["protein"] += np.outer(plate == 1, rng.normal(0, 1, 150))
    tables["protein"].iloc[5, :70] = np.nan
    depth = np.where(IDS == "T08", 0.02, rng.uniform(0.6, 1.5, 60))
    counts = pd.DataFrame(
        rng.poisson(2 ** tables["rna"].add(np.log2(depth), axis=0)), IDS
    ).astype(float)
    counts.iloc[2] = np.log2(counts.iloc[2] + 1.3)
    sheet = pd.DataFrame({"plate": np.array(list("ABC"))[plate]}, IDS)
    found = problems(tables | {"rna": counts}, clinical=sheet, kinds={"rna": "counts"})
    assert as_dict(found) == {
        "T08": ("rna", "low depth", ""),
        "T05": ("protein", "missing values", ""),
        "T02": ("rna", "other units", ""),
        "": ("protein", "technical effect", ""),
    }


def test_a_tiny_cohort_says_what_was_not_checked():
    found = check(ro.Cohort({"rna": layers()["rna"].iloc[:4]}))
    assert "no check of: swaps, duplicates" in found.summary and found.plot().texts


def test_reference_quality_control_sees_past_a_strong_axis():
    rna, rng = layers(12, features=400)["rna"], np.random.default_rng(1)
    rna += np.outer(rng.normal(size=60), rng.normal(0, 0.8, 400))
    rna.loc["T17"] += rng.normal(0, 2, 400)
    assert list(IDS.difference(ro.reference.quality_control(rna.clip(0)).samples)) == [
        "T17"
    ]
    assert "T17" in ro.reference.quality_control(rna.clip(0), outliers="z").samples


def test_real_swaps_and_foreign_tissue(shared):
    def layer(cohort, name):
        path = shared / "data/panel" / cohort / f"{name}.parquet"
        return pd.read_parquet(path).set_index("patient")

    rna, mirna = layer("pcpg_tcga", "lincrna"), layer("pcpg_tcga", "mirna")
    ids = list(rna.index[::15])
    mirna = mirna.rename(index=dict(zip(ids, ids[::-1], strict=True)))
    found = problems({"rna": rna, "mirna": mirna})
    assert found.loc[ids, "partner"].tolist() == ids[::-1]
    assert found.index.nunique() <= len(ids) + 3

    bowel, lung = layer("colorectal_tcga", "rna"), layer("normal_lung", "rna")
    mixed = pd.concat([bowel, lung[:2]], join="inner")
    assert set(lung.index[:2]) <= set(problems({"rna": mixed}).index)
