"""Purity follows the share of other cells, whatever the unit."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rare_omics as ro


def mixtures(shares, seed=0):
    """An adrenocortical carcinoma, mixed with these `shares` of an inflamed organ."""
    cancers, tissues, _ = ro.reference.tissue_medians()
    tumour, other = cancers.loc["ACC"], tissues.loc["appendix"]
    tumour[tumour.sort_values().index] = np.sort(other)  # into one unit
    mixed = np.outer(1 - shares, 2**tumour) + np.outer(shares, 2**other)
    noisy = np.random.default_rng(seed).normal(np.log2(mixed), 0.3)
    return pd.DataFrame(noisy, columns=cancers.columns).rename("T{:02}".format)


@settings(max_examples=3)
@given(st.integers(0, 999))
def test_purity_falls_as_other_cells_are_mixed_in(seed):
    found = ro.quality.purity(mixtures(np.linspace(0, 0.6, 6), seed))
    assert found.calibrated and found.table["purity"].is_monotonic_decreasing
    assert found.table["purity"].iloc[0] > 0.85 > 0.6 > found.table["purity"].iloc[-1]


def test_the_unit_and_the_other_samples_do_not_matter():
    logs = mixtures(np.linspace(0, 0.5, 4))
    whole = ro.quality.purity(logs).table
    pd.testing.assert_frame_equal(ro.quality.purity(100 * 2**logs).table, whole)
    pd.testing.assert_frame_equal(ro.quality.purity(logs[:1]).table, whole[:1])


def test_centred_genes_only_rank_the_samples():
    logs = mixtures(np.linspace(0, 0.5, 8))
    found = ro.quality.purity(logs - logs.mean())
    assert not found.calibrated and "only rank" in found.summary
    assert found.table["purity"].idxmin() == "T07"


def test_a_leukaemia_gets_no_purity_and_unnamed_genes_an_error():
    assert ro.quality.purity(ro.datasets.leukaemia()).table["purity"].isna().all()
    with pytest.raises(ro.InputError, match="marker genes"):
        ro.quality.purity(pd.DataFrame(np.eye(30)))


def test_groups_that_follow_purity_say_so():
    rna = mixtures(np.repeat([0.02, 0.5], 15)).iloc[:, ::6]
    fit = ro.subtypes.discover(ro.Cohort({"rna": rna}), k=2)
    assert "tumour purity" in fit.confounders and "tumour purity" in fit.summary


def test_reference_selection_drops_the_impure_unless_most_are():
    tissues = ro.reference.tissue_medians().normals
    sites = tissues.index.to_series()

    def kept(shares, **options):
        tumors = mixtures(np.array(shares)).clip(lower=0)
        return list(ro.reference.select(tumors, tissues, sites, **options).tumors)

    assert kept([0, 0.02, 0.6]) == ["T00", "T01"]
    assert len(kept([0, 0.02, 0.6], min_purity=0)) == len(kept([0, 0.6, 0.6])) == 3
