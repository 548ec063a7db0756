"""Reading, checking and drawing pedigrees, and their kinship."""

from io import StringIO
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rare_omics import InputError
from rare_omics.genetics import Pedigree, read_pedigree
from rare_omics.genetics._pedigrees.chart_layout import lay_out
from rare_omics.genetics._pedigrees.descent import drop_alleles

SHEET = """\
family,id,father,mother,sex,age,diagnoses,proband,rs1
A,dad,,,M,61.5,,,A/G
A,mum,,,F,58,breast 41,,G/G
A,son,dad,mum,M,30,sarcoma 12,yes,A/G
A,girl,dad,mum,F,27,,,G/G
"""


def sheet(old="", new=""):
    return pd.read_csv(StringIO(SHEET.replace(old, new)))


def inbred(seed, size):
    """A family in which anyone may mate with anyone earlier."""
    rng = np.random.default_rng(seed)
    rows = [(1, 0, 0, 1), (2, 0, 0, 2)]
    while len(rows) < size:
        if rng.random() < 0.25:
            rows.append((len(rows) + 1, 0, 0, rng.integers(1, 3)))
        parents = [rng.choice([r[0] for r in rows if r[3] == s][-4:]) for s in (1, 2)]
        rows.append((len(rows) + 1, *parents, rng.integers(1, 3)))
    return pd.DataFrame(rows, columns=["id", "father", "mother", "sex"]).assign(
        family=1
    )


def test_kinship_agrees_with_kinship2(shared):
    folder = shared / "expected/pedigree"
    table = pd.read_csv(folder / "pedigrees.csv")
    twins = table.id.map({3: "MZ", 4: "MZ", 5: "DZ", 6: "DZ"})
    pedigree = Pedigree(table.assign(twin=twins.where(table.family == "twins")))
    expected = pd.read_csv(folder / "kinship.csv.gz", dtype={"id1": str, "id2": str})
    autosomal = pedigree.kinship()
    first, second = (
        autosomal.index.get_indexer(expected.family + "/" + expected[each])
        for each in ("id1", "id2")
    )
    assert np.allclose(
        autosomal.to_numpy()[first, second], expected.kinship, atol=1e-12
    )
    assert np.count_nonzero(np.triu(autosomal)) == len(expected)
    on_x = pedigree.kinship(x_linked=True).to_numpy()[first, second]
    assert np.isnan(on_x).sum() == (table.sex == 3).sum()  # kinship2 gives them 0
    assert np.allclose(np.nan_to_num(on_x), expected.kinship_x, atol=1e-12)
    assert (
        read_pedigree(folder / "pedigrees.csv").inbreeding()["cousin_loop/9"] == 1 / 16
    )


@pytest.mark.parametrize("x_linked", [False, True])
def test_kinship_agrees_with_gene_dropping(x_linked):
    pedigree = Pedigree(inbred(1, 14))
    n, order = len(pedigree), pedigree.table.index
    labels = np.arange(2 * n).reshape(n, 2, 1).repeat(20_000, axis=2)
    origins = np.random.default_rng(0).integers(2, size=labels.shape)
    genes = drop_alleles(pedigree.links, labels, origins, x_linked)
    shared = (genes[:, None, :, None] == genes[None, :, None]).mean(axis=(2, 3, 4))
    assert np.allclose(pedigree.kinship(x_linked).loc[order, order], shared, atol=0.015)


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_row_order_changes_nothing(seed):
    table = inbred(seed, 12)
    before = table.copy()
    one, other = Pedigree(table), Pedigree(table.sample(frac=1, random_state=seed))
    pd.testing.assert_frame_equal(one.table, other.table)
    pd.testing.assert_frame_equal(one.kinship(), other.kinship(), check_like=True)
    pd.testing.assert_frame_equal(table, before)
    assert np.linalg.eigvalsh(one.kinship()).min() > 0


@pytest.mark.parametrize(
    ("name", "people", "founders", "affected", "markers"),
    [
        ("linkage_sample.ped", 120, 80, 46, 20),
        ("sample.fam", 120, 80, 46, 0),
        ("ceph1463.ped", 17, 4, 0, 0),
    ],
)
def test_real_files(shared, name, people, founders, affected, markers):
    pedigree = read_pedigree(shared / "formats/pedigree" / name)
    assert pedigree.kinship().shape == (people, people)
    assert (pedigree.table.father == "").sum() == founders
    assert pedigree.table.affected.sum() == affected
    assert not (pedigree.table.affected == 0).any()
    assert list(pedigree.markers.table.index[:1]) == ["IGR1118a_1"][:markers]
    assert len(pedigree.markers.table) == markers


def test_untidy_sheets_read_alike(tmp_path):
    header = "Family ID;Individual;Father ID;Mother ID;Gender;Age;Cancer;PROBAND;rs1"
    body = SHEET.split("\n", 1)[1].replace(",", ";").replace(".", ",")
    (tmp_path / "a.csv").write_text(f"Clinic export\n\n{header}\n{body}\n;;;\n")
    sheet().to_excel(tmp_path / "a.xlsx", index=False)
    for name in ("a.csv", "a.xlsx"):
        pedigree = read_pedigree(tmp_path / name)
        pd.testing.assert_frame_equal(pedigree.table, Pedigree(sheet()).table)
        assert pedigree.markers.calls.sum() == 6


def test_whole_numbers_saved_with_a_point(tmp_path):
    (tmp_path / "a.csv").write_text(
        "id,father,mother,sex\n1,,,1.0\n2,,,\n3,1.0,2.0,2.0\n"
    )
    assert read_pedigree(tmp_path / "a.csv").kinship()["1"]["3"] == 0.25


def test_a_table_survives_the_round_trip():
    table = Pedigree(sheet("breast 41", "breast 41; glioma")).table
    pd.testing.assert_frame_equal(Pedigree(table).table, table)


def test_status_codes(tmp_path):
    def read(codes):
        table = sheet().drop(columns="diagnoses").assign(affected=codes)
        return list(Pedigree(table).table.affected.fillna(-1)[["dad", "mum", "son"]])

    assert read([0, 1, 2, 1]) == [-1, 0, 1]
    assert read([0, 1, 1, 1]) == [0, 1, 1]
    assert read(["?", "Unaffected", "YES", None]) == [-1, 0, 1]
    (tmp_path / "a.fam").write_text("F a 0 0 1 0\nF b 0 0 2 1\n")
    with pytest.raises(InputError, match="affected_value=1"):
        read_pedigree(tmp_path / "a.fam")
    for code, status in ((1, [0, 1]), (2, [-1, 0])):
        table = read_pedigree(tmp_path / "a.fam", affected_value=code).table
        assert list(table.affected.fillna(-1)) == status


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("son,dad", "son,dda", "father of son, dda, is not listed"),
        ("son,dad", "son,", "son has a mother but no father"),
        ("dad,,,M", "dad,son,mum,M", "(dad|son) is their own ancestor"),
        ("dad,,,M", "dad,,,F", "father but recorded as female: dad"),
        ("son,dad,mum", "son,mum,dad", "both a father and a mother"),
        ("girl,dad", "son,dad", "more than once: A/son"),
        ("yes,A/G", "yes,A/A", "son at rs1"),
        ("yes,A/G", "yes,A/G/T", "son has 'A/G/T'"),
        ("M,30", "M,11", "age of son is below"),
        ("M,30", "M,1987", "son has '1987' under age"),
        ("M,30", "boy?,30", "son has 'boy\\?' under sex"),
        ("sarcoma 12", "2", "son has 2 under diagnoses"),
        ("father,", "sire,", "no column for father"),
        ("A,girl", ",girl", "lacks an ID or a family"),
    ],
)
def test_errors_name_the_person(old, new, message):
    with pytest.raises(InputError, match=message):
        Pedigree(sheet(old, new))


def test_remedies_work():
    completed = Pedigree(sheet("son,dad", "son,"), add_parents=True)
    assert completed.kinship().son.girl == 0.125 and "Added 1" in str(completed)
    blanked = Pedigree(sheet("yes,A/G", "yes,A/A"), mendel="blank")
    assert (blanked.markers.calls >= 0).sum() == 2
    assert list(blanked.mendel_errors.person) == ["son"]
    on_x = sheet("yes,A/G", "yes,G/G").assign(rs1=["A/A", "G/G", "G/G", "A/G"])
    assert Pedigree(on_x, x_markers=["rs1"]).mendel_errors.empty


def test_twins_are_checked():
    with pytest.raises(InputError, match="differ in sex"):
        Pedigree(sheet().assign(twin=["", "", "MZ", "MZ"]))
    with pytest.raises(InputError, match="twin label of son"):
        Pedigree(sheet().assign(twin=["", "", "DZ", ""]))


def test_a_ragged_ped_file_is_refused(tmp_path):
    (tmp_path / "a.ped").write_text("F a 0 0 1 1 A A\nF b 0 0 2 1 A\n")
    with pytest.raises(InputError, match="Line 2"):
        read_pedigree(tmp_path / "a.ped")


@pytest.mark.parametrize("seed", range(4))
def test_layout_keeps_people_apart_and_children_below(seed):
    links = Pedigree(inbred(seed, 20)).links
    x, row, _ = lay_out(links, np.arange(len(links.father)))
    child = links.father >= 0
    assert (row[child] > np.maximum(row[links.father], row[links.mother])[child]).all()
    assert all(np.diff(np.sort(x[row == each])).min(initial=1) > 0.999 for each in row)


def test_no_text_overlaps_in_a_drawing():
    table = inbred(5, 60).assign(age=70, diagnoses="adrenocortical 3; $breast$ 41")
    ax = Pedigree(table).plot()
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) > 60 and ax.texts[0].get_fontsize() >= 7
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
