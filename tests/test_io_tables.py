"""Matrices, clinical sheets and MAFs as people save them."""

import bz2
import gzip
import lzma
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rare_omics as ro
from rare_omics.io._text import sheets
from rare_omics.io._text.tables import open_sheet, text_sheet

MATRIX = (
    "gene\tP1\tP2\tP3\nTP53\t1.5\t-2.25\t3\nMYC\t0.5\tNA\t1200.75\nXIST\t7\t8.5\t9\n"
)
CLINICAL = (
    "patient\tmonths\tstatus\tsex\nP1\t1.5\tDead\tF\nP2\t30\tAlive\tM\n"
    "P3\t8.25\tDead\tF\n"
)
MAF = (
    "Hugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\tvaf\n"
    "TP53\tMissense_Mutation\tP1\t0.5\nMEN1\tSilent\tP2\t0.25\n"
    "RB1\tSplice_Site\tP3\t0.1\n"
)


@pytest.fixture
def file(tmp_path):
    def write(content, name="table.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(params=["in bulk", "row by row"])
def either_way(request, monkeypatch):
    if request.param == "row by row":
        monkeypatch.setattr(sheets._Cutter, "at_once", lambda *_: None)


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


RESAVED = {
    "commas": lambda text: text.replace("\t", ","),
    "semicolons": lambda text: text.replace("\t", ";").replace(".", ","),
    "spaces": lambda text: text.replace("\t", "  "),
    "byte-order mark": lambda text: "\ufeff" + text,
    "windows": lambda text: text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "title": lambda text: "Results, final\n\n" + text,
    "padded title": lambda text: "Results\t\t\t\nExported\t2024\t\t\n\t\t\t\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\t\t\t\n \n"),
    "stray spaces": lambda text: text.replace("\t", " \t\xa0"),
    "quotes": lambda text: each_line(
        text, lambda s: '"' + s.replace("\t", '","') + '"'
    ),
    "empty columns": lambda text: each_line(text, lambda line: f"\t{line}\t"),
    "totals": lambda text: text + "Total\t1\t2\t3\n",
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize(
    ("text", "reader"),
    [(MATRIX, "read_matrix"), (CLINICAL, "read_clinical"), (MAF, "read_mutations")],
    ids=["matrix", "clinical", "maf"],
)
def test_resaved_files_read_the_same(file, either_way, text, reader, change):
    read = getattr(ro.io, reader)
    expected = read(file(text))
    assert len(expected) == 3
    pd.testing.assert_frame_equal(read(file(RESAVED[change](text))), expected)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("ending", ["csv.zip", "xlsx", "parquet"])
def test_other_formats_in_either_orientation(file, tmp_path, ending, turned):
    path = tmp_path / f"saved.{ending}"
    method = {"csv.zip": "to_csv", "xlsx": "to_excel", "parquet": "to_parquet"}[ending]
    for text, read in ((MATRIX, ro.io.read_matrix), (CLINICAL, ro.io.read_clinical)):
        table = read(file(text))
        saved = table.T if turned else table
        getattr(saved.astype(str) if turned and text == CLINICAL else saved, method)(
            path
        )
        pd.testing.assert_frame_equal(read(path), table, check_names=False)


def test_tables_as_r_writes_them(file, either_way):
    expected = ro.io.read_matrix(file(MATRIX))
    short = MATRIX.removeprefix("gene\t")
    numbered = '"","gene","P1","P2","P3"\n' + "".join(
        f'"{row}",{line}\n'.replace("\t", ",")
        for row, line in enumerate(MATRIX.splitlines()[1:], start=1)
    )
    for text in (short, numbered):
        pd.testing.assert_frame_equal(ro.io.read_matrix(file(text)), expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("<!DOCTYPE html><p>Gone</p>", "web page"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\n", "LFS"),
        (gzip.compress(MATRIX.encode())[:-12], "cut short"),
        (MATRIX[:-7], "Line 4"),
        (MATRIX.encode("utf-16"), "encoding="),
        (MATRIX.replace("8.5", "<0.1"), "'<0.1'.*line 4, column P2"),
        (MATRIX.replace("8.5", "8_5"), "'8_5'"),
        (MATRIX.replace("8.5", "8,5"), "mixes decimal"),
        (MATRIX.replace("8.5", "inf"), "infinite"),
        (MATRIX.replace("P2", "P1"), "duplicate sample names: P1"),
        (MATRIX.replace("\tP3", "\t"), "no name"),
        (MATRIX.replace("MYC", '"MYC'), "quotation mark"),
        ("gene;P1;P2\nTP53;1,234;2,345\n", "decimal="),
        ("gene;P1;P2\nTP53;1.234;345\n", "decimal="),
        (",a,b,c\nx,1,2,3\ny,4,5,6\n", "samples="),
        ("P1,P2,P3\n1.5,2.5,3.5\n4.5,5.5,6.5\n", "no column of IDs"),
        ("gene,P1,P2\n", "no rows"),
        (MATRIX.partition("\n")[2], "no header"),
        (MATRIX.replace("P2", ""), "no name"),
    ],
)
def test_a_matrix_that_cannot_be_trusted_names_the_cause(
    file, either_way, content, cause
):
    with pytest.raises(ro.InputError, match=cause):
        ro.io.read_matrix(file(content))


def test_true_and_false_are_one_and_zero(file, either_way):
    table = ro.io.read_matrix(file("patient,TP53,MYC\nP1,TRUE,FALSE\nP2,False,NA\n"))
    np.testing.assert_array_equal(table, [[1, 0], [0, np.nan]])


def test_stated_options_settle_it(file):
    path = file(";a;b\nx;1,234;2,345\n".encode("utf-16"))
    table = ro.io.read_matrix(path, samples="rows", decimal=",", encoding="utf-16")
    assert table.loc["x"].tolist() == [1.234, 2.345]


cells = st.text('0123456789.,-+eExN" aAul#', max_size=6) | st.floats().map(repr)


@given(
    st.lists(st.tuples(cells, cells), min_size=20, max_size=40), st.sampled_from(".,")
)
def test_pyarrow_accepts_only_what_the_plain_rules_do(rows, decimal):
    sheet = text_sheet("a", "gene\tP1\nTP53\t1", decimal=decimal)
    for row in rows:
        block, cutter = "\t".join(row).encode() + b"\n", sheets._Cutter(sheet, [0], [1])
        if fast := cutter.at_once(block, 2):
            np.testing.assert_array_equal(fast[2], cutter.row_by_row(block, 2)[2])


@given(st.permutations(["TP53,1,2", "TP53,5,6", "TP53,2,1", "2-Sep,3,4", "MYC,0,1"]))
def test_repeated_genes_do_not_depend_on_row_order(rows):
    with TemporaryDirectory() as folder:
        path = Path(folder, "rna.csv")
        path.write_text("\n".join(["gene,P1,P2", *rows]))
        table = ro.io.read_matrix(path)
    assert table.loc["P1"].to_dict() == {
        "TP53": 5,
        "TP53#2": 2,
        "TP53#3": 1,
        "SEPT2": 3,
        "MYC": 0,
    }


def test_gene_ids_become_symbols():
    ids = ["ENSG00000141510.17", "ENSG00000141510.18", "ENSG00000136997", "novel"]
    table = ro.io.to_symbols(pd.DataFrame([[1, 9, 4, 2]], columns=ids))
    assert table.iloc[0].to_dict() == {"MYC": 4, "TP53": 9}
    assert "novel" in table.attrs["notes"][0]
    with pytest.raises(ro.InputError, match="entrez"):
        ro.io.gene_symbols(["7157"])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("OS_MONTHS,OS_STATUS|10,1:DECEASED|20,0:LIVING", {}),
        ("OS,OS.time,PFI,PFI.time|1,10,1,4|0,20,1,6", {}),
        ("Follow-up (months),Vital status,Smoking status|10,dead,no|20,Alive,yes", {}),
        ("futime,fustat|10,1|20,0", {}),
        ("time,Dead|10,yes|20,no", {}),
        ("days_to_death,days_to_last_followup,vital_status|10,5,Dead|'--,20,Alive", {}),
        ("days_to_death,days_to_last_followup|10,|,20", {}),
        ("days_to_death,days_to_last_followup,status|10,,1|,20,2", {}),
        ("time,status|10,2|20,1", {"event_value": 2}),
        ("time,censored|10,0|20,1", {"event_value": 0}),
        ("a,b|10,x|20,y", {"time": "a", "event": "b", "event_value": "X"}),
        (
            "Date of diagnosis,Date of death,Last follow-up date|"
            "2020-01-05,2020-01-15,|2020-01-05,,2020-01-25",
            {},
        ),
        (
            "diagnosis date,last contact date,status|05.01.2020,15.01.2020,Dead|"
            "5/1/20,25 Jan 2020,Alive",
            {},
        ),
        (
            "from,to,dead|01/01/2020,11/01/2020,1|43831,43851,0",
            {"time": ("from", "to"), "day_first": True},
        ),
    ],
)
def test_the_usual_spellings_of_survival(file, text, options):
    lines = zip(("id", "P1", "P2"), text.split("|"), strict=True)
    path = file("".join(f"{name},{line}\n" for name, line in lines))
    assert ro.io.read_survival(path, **options).to_numpy().tolist() == [
        [10, 1],
        [20, 0],
    ]


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("id,time,status\nP1,10,2\nP2,20,1\n", "event_value="),
        ("id,time,censored\nP1,10,0\nP2,20,1\n", "event_value="),
        ("id,time,status\nP1,10,D\nP2,20,A\n", "event_value="),
        ("id,time,status\nP1,10,0:DECEASED\nP2,20,1:LIVING\n", "event_value="),
        ("id,time,duration,dead\nP1,10,3,1\nP2,20,4,0\n", "time="),
        ("id,days_to_death,dead\nP1,10,1\nP2,,0\n", "time="),
        ("id,time,dead\nP1,ten,1\nP2,20,0\n", "must hold numbers"),
        ("id,time,dead\nP1,10,1\nP1,20,0\n", "duplicate IDs"),
        ("id,start date,end date,dead\nP1,01/02/2020,03/04/2021,1\n", "day_first="),
    ],
)
def test_ambiguous_survival_is_never_guessed(file, text, remedy):
    with pytest.raises(ro.InputError, match=remedy):
        ro.io.read_survival(file(text))


def test_cohort_reads_event_words_itself():
    rna = pd.DataFrame({"a": [1.5, 2.5, 3.5]}, index=list("xyz"))
    sheet = pd.DataFrame({"t": 5, "e": ["1:DECEASED", "alive", "Unknown"]}, rna.index)
    cohort = ro.Cohort({"rna": rna}, clinical=sheet, time="t", event="e")
    np.testing.assert_array_equal(cohort.survival.event, [1, 0, np.nan])
    with pytest.raises(ro.InputError, match="holds 2, 1"):
        ro.Cohort({"rna": rna}, clinical=sheet.assign(e=[1, 2, 2]), time="t", event="e")


def test_wild_type_differs_from_not_assayed(file):
    table = ro.io.read_mutations(
        file(MAF), sequenced=["P1", "P4"], panels={"P2": ["RB1"]}
    )
    assert table.fillna(-1).to_dict("list") == {
        "RB1": [0, 0, 1, 0],
        "TP53": [1, -1, 0, 0],
    }
    with pytest.raises(ro.InputError, match=r"It has P1.*the list has Q1"):
        ro.io.read_mutations(file(MAF), sequenced=["Q1"])
    with pytest.raises(ro.InputError, match="Misense"):
        ro.io.read_mutations(file(MAF.replace("Missense", "Misense")))


def test_a_patient_list_does_not_double_a_barcode(file):
    path = file(MAF.replace("P1", "TCGA-AA-0001-01A-11D"))
    table = ro.io.read_mutations(path, ["TCGA-AA-0001", "TCGA-AA-0002"])
    assert list(table.index) == ["P2", "P3", "TCGA-AA-0001-01A-11D", "TCGA-AA-0002"]


@given(
    st.lists(
        st.tuples(st.integers(1, 60), st.integers(0, 20), st.integers(-3, 3)),
        min_size=1,
    )
)
def test_segment_means_agree_with_counting_bases(pieces):
    rows = [("P1", "1", start, start + length, float(v)) for start, length, v in pieces]
    segments = pd.DataFrame(
        rows, columns=["sample", "chromosome", "start", "end", "value"]
    )
    genes = pd.DataFrame(
        {"chromosome": "chr1", "start": [1, 10, 45], "end": [90, 12, 70]}
    )
    found = ro.io.segments_to_genes(segments, genes).values.iloc[0]
    for gene, (_, first, last) in genes.iterrows():
        bases = [
            v for *_, a, b, v in rows for _ in range(max(a, first), min(b, last) + 1)
        ]
        assert (
            found[gene] == pytest.approx(np.mean(bases), abs=1e-6)
            if bases
            else gene not in found
        )


@pytest.mark.parametrize("place", [0, 700, 2500, 3000])
@pytest.mark.parametrize(
    "odd",
    [
        "\ufeffA \t NA\t\u00a0x  y",
        "",
        "# a remark",
        "Total\t1\t2",
        "gene\tn\tsample",
        "* see the notes\t\t",
        "\t\t",
        "!series_matrix_table_end",
        'a\t"two\nlines"\tc',
        "a\tb",
        "a\tb\tc\t",
        "a\tb\tc\td",
    ],
)
def test_long_tables_read_the_same_in_bulk(odd, place, tmp_path, monkeypatch):
    rows = [f"g{i % 7}\t{i:03}\t s{i % 11}" for i in range(3000)]
    rows.insert(place, odd)
    path = tmp_path / "long.tsv"
    path.write_text("\n".join(["#version 2", "gene\tn\tsample", *rows]), "utf-8")

    def read(bulk):
        monkeypatch.setattr(sheets, "BLOCK", 9000)
        if not bulk:
            monkeypatch.setattr(sheets._Cutter, "at_once", lambda *_: None)
        try:
            sheet = open_sheet(path)
            return sheet.text().to_csv(), sheet.text(["sample"]).to_csv(), sheet.notes
        except ro.InputError as error:
            return str(error)

    assert read(bulk=True) == read(bulk=False)
