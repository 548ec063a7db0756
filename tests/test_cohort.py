import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rare_omics as ro
from rare_omics.core.tables import align

IDS = [f"P{each}" for each in range(6)]


def layer(ids=IDS, columns="abc", seed=0):
    values = np.random.default_rng(seed).normal(size=(len(ids), len(columns)))
    return pd.DataFrame(values, index=ids, columns=list(columns))


def sheet(**changes):
    columns = {"days": [5, 9, 2, 7, 1, 3], "dead": [1, 0, 1, 0, 0, 1]} | changes
    return pd.DataFrame(columns, index=IDS)


def notes(cohort):
    return " ".join(cohort.notes)


@given(st.permutations(IDS), st.permutations(IDS), st.integers(1, 6))
def test_rows_are_matched_by_id_and_everyone_is_kept(first, second, count):
    rna, protein = layer(), layer(columns="xy", seed=1)
    layers = {"rna": rna.loc[first], "protein": protein.loc[second[:count]]}
    cohort = ro.Cohort(layers, clinical=sheet().loc[second], time="days", event="dead")
    assert list(cohort.patients) == IDS
    assert np.array_equal(cohort.layers["rna"], rna)
    assert np.array_equal(cohort.layers["protein"], protein.loc[sorted(second[:count])])
    assert list(cohort.survival.time) == [5, 9, 2, 7, 1, 3]


@given(st.permutations(range(4)))
def test_the_choice_among_samples_ignores_their_order(order):
    barcodes = [
        "TCGA-AA-0001-11A",
        "TCGA.AA.0001.06A",
        "TCGA-AA-0001-01B",
        "tcga-aa-0001-01a",
    ]
    table = pd.DataFrame({"gene": [0.5, 1.5, 2.5, 3.5]}, index=barcodes).iloc[
        list(order)
    ]
    cohort = ro.Cohort({"rna": table})
    assert cohort.layers["rna"].gene.to_dict() == {"TCGA-AA-0001": 3.5}
    assert "1 normal sample" in notes(cohort) and "2 second tumour" in notes(cohort)


def test_the_cohort_and_its_input_do_not_share_memory():
    rna, clinical = layer(), sheet()
    cohort = ro.Cohort({"rna": rna}, clinical=clinical)
    rna.iloc[0, 0], clinical.iloc[0, 0] = 99, 99
    assert cohort.layers["rna"].iloc[0, 0] != 99 and cohort.clinical.days["P0"] == 5
    assert rna.index.name is None


def test_numbered_patients_stay_numbers():
    clinical = pd.DataFrame({"age": [50, 60, 70]}, index=["10", "9", "2"])
    cohort = ro.Cohort(
        {"rna": layer([9.0, 10.0, 2.0]).rename(index=int)}, clinical=clinical
    )
    assert cohort.clinical.age.to_dict() == {2: 70, 9: 60, 10: 50}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"layers": {}}, "layers must map"),
        ({"layers": {"rna": np.ones((3, 3))}}, "must be a pandas DataFrame"),
        ({"layers": {"rna": layer(["A", "B", "A"])}}, "rna has duplicate IDs: A"),
        ({"layers": {"rna": layer(["A", "B", "A "])}}, "duplicate IDs: A"),
        ({"layers": {"rna": layer(columns="aab")}}, "duplicate column names: a"),
        (
            {"layers": {"rna": layer(), "cn": layer(["Q1", "Q2"])}},
            "share no IDs.*Q1.*P0",
        ),
        ({"layers": {"rna": layer()}, "clinical": layer(["Q1"], "z")}, "share no IDs"),
        ({"layers": {"rna": layer().T}, "clinical": sheet()}, "rna.* transposed"),
        ({"layers": {"rna": layer(["TCGA-AA-0001", "TCGA-AA-0002"]).T}}, "transposed"),
        ({"layers": {"rna": layer().assign(b="n.d.")}}, "text.*'n.d.'.*column b"),
        ({"layers": {"rna": layer().assign(b=np.inf)}}, "infinite values in b"),
        ({"layers": {"rna": layer()}, "kinds": {"rna": "counts"}}, "negative values"),
        (
            {"layers": {"rna": layer()}, "kinds": {"rna": "binary"}},
            "other than 0 and 1",
        ),
        ({"layers": {"rna": layer()}, "kinds": {"rna": "count"}}, "Use one of"),
        (
            {"layers": {"rna": layer()}, "kinds": {"RNA": "counts"}},
            "'RNA' is not known",
        ),
        ({"layers": {"rna": layer() * np.nan}}, "rna is empty"),
        ({"layers": {"rna": layer(columns="")}}, "rna is empty"),
        ({"layers": {1: layer()}}, "Name each layer with text"),
        ({"layers": {"rna": layer()}, "batch": ["site"]}, "one clinical column"),
        (
            {
                "layers": {"rna": layer()},
                "clinical": sheet(alive=True),
                "time": "days",
                "event": "alive",
            },
            "for no event",
        ),
        ({"layers": {"rna": layer()}, "batch": "site"}, "no column 'site'"),
        ({"layers": {"rna": layer()}, "clinical": sheet(), "time": "days"}, "both"),
        ({"layers": {"rna": pd.DataFrame(np.ones((20_001, 1)))}}, "limits are"),
        (
            {"layers": {"a": pd.DataFrame(np.eye(4)), "b": pd.DataFrame(np.eye(3))}},
            "row numbers in place of IDs",
        ),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ro.InputError, match=message):
        ro.Cohort(**arguments)


@pytest.mark.parametrize(
    ("rna", "clinical", "note"),
    [
        (layer() * 0 + 2.5, sheet(), "every feature is constant"),
        (layer(), sheet(dead=0), "no events"),
        (layer(), sheet(days=[-1, 9, 2, 7, 1, 3]), "negative or infinite time: P0"),
        (layer(IDS[1:]), sheet(), "no omics layer: P0"),
        (layer(), sheet().iloc[1:], "no clinical row: P0"),
        (layer().mask(np.arange(18).reshape(6, 3) < 3), sheet(), "not measured: P0"),
        ((layer() * 50).round(), sheet(), "cannot be counts"),
    ],
)
def test_doubtful_input_gets_a_note(rna, clinical, note):
    assert note in notes(
        ro.Cohort({"rna": rna}, clinical=clinical, time="days", event="dead")
    )


def test_endpoints_survive_subsetting_and_can_be_switched():
    clinical = sheet(relapse_days=[1, 1, 1, 1, 1, 1], relapsed=[1, 1, 1, 1, 0, 1])
    endpoints = {"PFS": ("relapse_days", "relapsed")}
    cohort = ro.Cohort(
        {"rna": layer()},
        clinical=clinical,
        time="days",
        event="dead",
        endpoints=endpoints,
    )
    assert cohort.subset(IDS[2:]).with_endpoint("PFS").survival.event.sum() == 3
    assert cohort.survival.event.sum() == 3 and cohort.time == "days"
    assert ("days", "dead") in cohort.with_endpoint("PFS").endpoints.values()


def test_a_mask_without_ids_is_not_read_as_patients_0_and_1():
    with pytest.raises(ro.InputError, match="mask must be a Series"):
        ro.Cohort({"rna": layer(range(6))}).subset(np.arange(6) > 2)


def test_join_adds_layers_and_refuses_contradictions():
    rna = ro.Cohort({"rna": layer()}, clinical=sheet())
    both = rna.join(ro.Cohort({"protein": layer([*IDS[3:], "P9"], "xy")}))
    assert both.availability.sum().to_dict() == {"rna": 6, "protein": 4}
    assert both.clinical.days["P1"] == 9
    with pytest.raises(ro.InputError, match="Both cohorts have layer rna"):
        rna.join(rna)
    with pytest.raises(ro.InputError, match="different values of days"):
        rna.join(ro.Cohort({"protein": layer()}, clinical=sheet(days=1)))


def test_one_huge_feature_does_not_set_the_library_size():
    reads = pd.DataFrame(np.random.default_rng(0).poisson(200, (20, 300)))
    reads.iloc[0, 0] = 10**6
    scaled = ro.Cohort({"rna": reads}).normalised("rna")
    assert abs(scaled.iloc[0].median() - scaled.iloc[1:].median(axis=None)) < 0.15


def test_plain_sequences_are_refused_where_their_order_is_unclear():
    age = pd.Series([1, 2], index=["a", "b"])
    assert list(align([], age=age, sex=["f", "m"])[1].index) == ["a", "b"]
    with pytest.raises(ro.InputError, match="sex has no IDs"):
        align([], age=age, stage=age.iloc[::-1], sex=["f", "m"])


def test_a_kept_normal_is_a_row_without_survival():
    barcodes = ["TCGA-AA-0001-01A", "TCGA-AA-0001-11A", "TCGA-AA-0002-01A"]
    rna = pd.DataFrame({"TP53": [1.5, 2.5, 3.5]}, barcodes)
    sheet = pd.DataFrame({"days": [10, 10, 20], "dead": [1, 1, 0]}, barcodes)
    cohort = ro.Cohort({"rna": rna}, None, sheet, "days", "dead", keep_normals=True)
    for each in (cohort, cohort.subset(layers="rna")):
        assert each.layers["rna"].TP53[each.normals].to_dict() == {
            "TCGA-AA-0001 (normal)": 2.5
        }
        assert each.survival["event"].sum() == 1
