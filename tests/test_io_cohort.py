"""Folders, workbooks, archives and saved cohorts."""

import gzip
import io
import json
import shutil
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest

import rare_omics as ro
from rare_omics.cli import main

RNA = "gene,P1,P2,P3\nTP53,10,20,35\nXIST,0,500,7\n"
CLINIC = "patient,months,status,age\nP1,5,Dead,61\nP2,40,Alive,48\nP3,12,Dead,55\n"
MAF = "Hugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\n"


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in files.items():
            path = tmp_path / "study" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(
                gzip.compress(text.encode()) if name.endswith("gz") else text.encode()
            )
        return tmp_path / "study"

    return write


def assert_same_sheet(*sheets):
    """Pandas 3 has its own default types for text and for dates."""
    older = {"str": object, "datetime64[us]": "datetime64[ns]"}
    first, second = (
        each.astype({name: older.get(str(t), t) for name, t in each.dtypes.items()})
        for each in sheets
    )
    pd.testing.assert_frame_equal(
        first, second, check_index_type=False, check_column_type=False
    )


def assert_same(first, second):
    assert list(first.layers) == list(second.layers)
    for name, table in first.layers.items():
        pd.testing.assert_frame_equal(
            table, second.layers[name], check_column_type=False
        )
    assert_same_sheet(first.clinical, second.clinical)
    assert first.features.keys() == second.features.keys()
    for name, table in first.features.items():
        assert_same_sheet(table, second.features[name])
    for name in ("kinds", "batch", "endpoints", "time", "event", "time_unit"):
        assert getattr(first, name) == getattr(second, name)


def test_it_says_what_it_concluded(folder, capsys):
    extra = {"README.txt": "Our data.", "plot.png": "x", "._rna.csv": "x"}
    cohort = ro.read_cohort(
        folder({"rna.csv": RNA, "clinic.csv": CLINIC + "P9,1,Dead,70\n"} | extra)
    )
    said = capsys.readouterr().out
    for fact in ("samples are in columns", "'counts'", "in months", "P9", "plot.png"):
        assert fact in said
    assert cohort.survival.event.tolist() == [1, 0, 1]
    assert cohort.features["rna"].chromosome.tolist() == ["17", "X"]


@pytest.mark.parametrize("archive", ["zip", "gztar"])
def test_an_archive_reads_like_its_folder(folder, tmp_path, archive):
    study = folder({"rna.csv": RNA, "clinic.csv": CLINIC})
    packed = shutil.make_archive(tmp_path / "packed", archive, tmp_path, "study")
    assert_same(ro.read_cohort(packed), ro.read_cohort(study))


def test_a_workbook_reads_like_a_folder(folder, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, text in (("Notes", "a,b\nby,us\n"), ("clinic", CLINIC), ("rna", RNA)):
            pd.read_csv(io.StringIO(text)).to_excel(book, sheet_name=name, index=False)
    study = folder({"rna.csv": RNA, "clinic.csv": CLINIC})
    assert_same(ro.read_cohort(tmp_path / "book.xlsx"), ro.read_cohort(study))


def test_archives_cannot_write_outside_their_folder(tmp_path):
    outside = tmp_path / "escaped.csv"
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        zipped.writestr(f"../..{outside}", RNA)
    for name, kind in (("b", tarfile.REGTYPE), ("c", tarfile.SYMTYPE)):
        with tarfile.open(tmp_path / f"{name}.tar", "w") as archive:
            member = tarfile.TarInfo(str(outside))
            member.type, member.linkname = kind, str(tmp_path)
            archive.addfile(member)
    for name in ("a.zip", "b.tar", "c.tar"):
        with pytest.raises(ro.InputError, match=r"outside|link"):
            ro.read_cohort(tmp_path / name)
    assert not outside.exists()


def test_a_manifest_or_an_argument_settles_what_is_unclear(folder):
    clinic = "id,time,status\na,5,2\nb,9,1\nc,7,2\n"
    study = folder(
        {"x.csv": ",a,b,c\na,1.5,2,3\nb,4,5,6\nc,7,8,9\n", "clinic.csv": clinic}
    )
    with pytest.raises(ro.InputError, match=r'(?s)"samples": "rows".*event_value=2'):
        ro.read_cohort(study)
    with pytest.raises(ro.InputError, match="event_value="):
        ro.read_cohort(study, files={"x.csv": {"samples": "rows"}})
    manifest = (
        'version = 1\nevent_value = 2\n[files."x.csv"]\nsamples = "rows"\nname = "rna"'
    )
    folder({"cohort.toml": manifest})
    assert ro.read_cohort(study).layers["rna"].loc["a"].tolist() == [1.5, 2, 3]
    assert ro.read_cohort(study, event_value=1).survival.event.tolist() == [0, 1, 0]
    for text, cause in (
        ("version = 2", "newer"),
        ("tiem = 1", "tiem"),
        ("[files.y]", "no such"),
    ):
        with pytest.raises(ro.InputError, match=cause):
            ro.read_cohort(folder({"cohort.toml": text}))


@pytest.mark.parametrize("order", [1, -1])
def test_samples_are_traced_to_patients_whatever_their_order(folder, order):
    rows = [
        "A,P1,Metastasis",
        "B,P1,Primary",
        "C,P1,Adjacent normal",
        "D,P2,Primary",
        "E,P2,Primary",
    ]
    values = [f"{name},{n}.5,1,2" for n, name in enumerate("ABCDE")]
    files = {
        "samples.csv": "\n".join(["sample,patient,sample type", *rows[::order]]),
        "rna.csv": "\n".join([",TP53,MYC,RB1", *values[::order]]),
        "clinic.csv": CLINIC,
    }
    cohort = ro.read_cohort(folder(files))
    assert cohort.layers["rna"].TP53.to_dict() == {"P1": 1.5, "P2": 3.5}
    assert "Layer rna: set aside 1 normal sample: C." in cohort.notes
    normals = ro.read_cohort(folder(files), normals=True)
    assert normals.layers["rna"].TP53.to_dict() == {"P1": 2.5}
    assert normals.clinical["sample type"].item() == "Adjacent normal"
    both = ro.read_cohort(folder(files), keep_normals=True)
    assert both.layers["rna"].TP53[both.normals].to_dict() == {"P1 (normal)": 2.5}
    assert both.layers["rna"].drop(both.normals).equals(cohort.layers["rna"])


def test_tables_about_genes_are_not_taken_for_patients(folder):
    files = {
        "rna.csv": "sample,TP53,MOS,EFS,MYC\nA,1.5,2,3,4\nB,5,6,7,8\n",
        "ranks.csv": ",score\nTP53,1\nMYC,2\nMOS,3\n",
    }
    cohort = ro.read_cohort(folder(files))
    assert cohort.layers["rna"].shape == (2, 4) and cohort.clinical.columns.empty
    results = {"results.csv": "gene,logFC,p,q\nTP53,1,0.1,0.2\n"}
    assert list(ro.read_cohort(folder(results)).layers) == ["rna"]
    with pytest.raises(ro.InputError, match="leave out other"):
        ro.read_cohort(folder({"other.csv": "gene,X1,X2\nTP53,1,2\n"}))
    assert list(ro.read_cohort(folder({}), ignore="oth*").layers) == ["rna"]


def test_ids_that_r_or_a_spreadsheet_changed(folder):
    files = {
        "rna.csv": "gene,X1.A,7,p3_T,p3_N\nTP53,1.5,2,3,4\n",
        "clinic.csv": "id,age\n1-A,1\n007,2\nP3,3\n",
    }
    assert ro.read_cohort(folder(files)).layers["rna"].TP53.to_dict() == {
        "007": 2,
        "1-A": 1.5,
        "P3": 3,
    }


def test_ids_that_do_not_overlap_are_shown_from_both_sides(folder):
    with pytest.raises(
        ro.InputError, match="has Q1, Q2, Q3; the layers have P1, P2, P3"
    ):
        ro.read_cohort(folder({"rna.csv": RNA, "clinic.csv": CLINIC.replace("P", "Q")}))


def test_sheets_that_disagree_on_survival(folder):
    files = {"rna.csv": RNA, "a.csv": CLINIC, "b.csv": CLINIC.replace("40", "44")}
    with pytest.raises(ro.InputError, match="disagree on survival"):
        ro.read_cohort(folder(files))


def test_who_was_sequenced(folder):
    files = {"rna.csv": RNA, "calls.maf": MAF + "TP53\tNonsense_Mutation\tP1\n"}
    assert len(ro.read_cohort(folder(files)).layers["calls"]) == 1
    cohort = ro.read_cohort(folder({"sequenced.txt": "sample\nP1\nP2\n"}))
    assert cohort.layers["calls"].TP53.to_dict() == {"P1": 1, "P2": 0}


def test_gene_panels_of_a_cbioportal_study(folder):
    def meta(kind, datatype, name):
        return (
            f"cancer_study_identifier: s\ngenetic_alteration_type: {kind}\n"
            f"datatype: {datatype}\ndata_filename: {name}\n"
        )

    files = {
        "meta_a.txt": meta("MUTATION_EXTENDED", "MAF", "a.txt"),
        "a.txt": MAF
        + "TP53\tSplice_Site\tP1\nRB1\tSplice_Site\tP2\nMYC\tSplice_Site\tP3\n",
        "meta_b.txt": meta("GENE_PANEL_MATRIX", "GENE_PANEL_MATRIX", "b.txt"),
        "b.txt": "SAMPLE_ID\tmutations\nP1\tSMALL\nP2\tOTHER\nP3\tNA\nP4\tOTHER\n"
        "P5\tNA\n",
        "data_gene_panel_small.txt": "stable_id: SMALL\ngene_list: TP53\tMYC\n",
        "case_lists/cases_sequenced.txt": "cancer_study_identifier: s\n"
        "stable_id: s_sequenced\ncase_list_ids: P1\tP2\tP3\tP4\n",
        "meta_c.txt": meta("MRNA_EXPRESSION", "Z-SCORE", "c.txt"),
        "meta_d.txt": meta("MRNA_EXPRESSION", "CONTINUOUS", "d.txt"),
        "c.txt": RNA.replace("10", "-1"),
        "d.txt": RNA,
    }
    cohort = ro.read_cohort(folder(files))
    assert cohort.layers["mutations"].fillna(-1).to_dict("list") == {
        "MYC": [0, -1, 1, -1],
        "RB1": [-1, 1, 0, 0],
        "TP53": [1, -1, 0, -1],
    }
    assert (
        set(cohort.layers) == {"rna", "mutations"}
        and cohort.layers["rna"].TP53["P1"] == 10
    )


def test_a_gdc_cart(folder):
    star = (
        "# gene-model: GENCODE v36\n"
        "gene_id\tgene_name\tgene_type\tunstranded\ttpm_unstranded\n"
        "N_unmapped\t\t\t99\t\nENSG00000141510.18\tTP53\tprotein_coding\t{}\t0.5\n"
    )
    listed = {
        "a.star_gene_counts.tsv": ("0001-01A", star.format(7)),
        "b.star_gene_counts.tsv": ("0001-11A", star.format(8)),
        "c.star_gene_counts.tsv": ("0002-01A", star.format(9)),
        "d.maf.gz": ("0001-10A, TCGA-AA-0001-01A", MAF + "RB1\tSplice_Site\tx\n"),
        "e.maf.gz": ("0002-01A, TCGA-AA-0002-10A", "#version gdc-1.0.0\n" + MAF),
        "f.betas.txt": ("0001-01A", "cg1\t0.5\n"),
    }
    sheet = "File ID\tFile Name\tCase ID\tSample ID\tTissue Type\n" + "".join(
        f"{name[0]}\t{name}\tTCGA-AA-{sample[:4]}\tTCGA-AA-{sample}\tTumor\n"
        for name, (sample, _) in listed.items()
    )
    study = folder(
        {
            f"{name[0]}/{name}": text
            for name, (_, text) in listed.items()
            if "star" in name
        }
    )
    with pytest.raises(ro.InputError, match="sample sheet"):
        ro.read_cohort(study)
    folder(
        {f"{name[0]}/{name}": text for name, (_, text) in listed.items()}
        | {"gdc_sample_sheet.tsv": sheet}
    )
    cohort = ro.read_cohort(study)
    assert cohort.layers["rna"].iloc[:, 0].tolist() == [7, 9]
    assert cohort.layers["mutations"].RB1.tolist() == [1, 0]
    tpm = ro.io.read_star_counts(
        study, study / "gdc_sample_sheet.tsv", "tpm_unstranded"
    )
    assert tpm.values.iloc[:, 0].tolist() == [0.5] * 3 and tpm.kind == "abundance"


def test_methylation_and_segments_carry_their_chromosomes(folder):
    files = {
        "betas.csv": "TargetID,P1.AVG_Beta,P1.Detection Pval,P2.AVG_Beta\n"
        "cg01,0.1,0,0.2\ncg02,0.3,0,\ncg03,0.9,0,0.8\n",
        "450k.csv": "Illumina, Inc.,,,\n[Heading],,,,\nLoci Count,3,,,\n[Assay],,,,\n"
        "IlmnID,CHR,MAPINFO,UCSC_RefGene_Name,UCSC_RefGene_Group\n"
        "cg01,X,10,AR;AR,TSS200;5'UTR\ncg02,X,20,AR,TSS1500\ncg03,10,30,MGMT,Body\n"
        "[Controls],,,,\n27630314,STAINING,Red,DNP (High),\n",
        "cna.seg": "ID\tchrom\tloc.start\tloc.end\tseg.mean\n"
        "P1\tchr23\t1\t2000000\t-1\nP2\tchr1\t5\t90\t0.5\n",
    }
    study = folder(files)
    cohort = ro.read_cohort(study)
    assert cohort.features["betas"].chromosome.tolist() == ["X", "X", "10"]
    assert cohort.features["cna"].chromosome.tolist() == ["1", "X", "X"]
    promoters = ro.read_cohort(study, files={"betas.csv": {"collapse": "promoter"}})
    assert promoters.layers["betas"].to_dict("list") == {"AR": [0.2, 0.2]}


@pytest.fixture
def awkward():
    ids = pd.Index([10, 2, 7])
    clinical = pd.DataFrame(
        {
            "days": [5, 9, 7],
            "dead/alive": ["Dead", "Alive", np.nan],
            "mixed": [1.5, "n=2", np.nan],
            "nothing": pd.Series([np.nan] * 3, ids, dtype=object),
            "stage": pd.Categorical(["II", "I", None], ["II", "I", "X"], ordered=True),
            "seen": pd.to_datetime(["2020-01-02", None, "2021-03-04"]),
            "count": pd.array([1, None, 3], dtype="Int64"),
            "flag": [True, False, True],
            3: ["a", "b", "a"],
        },
        index=ids,
    )
    layers = {
        "rna/seq": pd.DataFrame(
            [[1.5, np.nan], [2.5, 3]], ids[:2], [7157, 4609], dtype="float32"
        ),
        "calls": pd.DataFrame({"TP53": ["gain", "loss", None]}, ids),
    }
    return ro.Cohort(
        layers,
        clinical=clinical,
        time="days",
        event="dead/alive",
        batch={"calls": "flag"},
        features={"rna/seq": pd.DataFrame({"gene": ["TP53", "MYC"]}, [7157, 4609])},
        endpoints={"other": ("days", "flag")},
        time_unit="days",
        notes=["Zoë's note"],
    )


def test_a_saved_cohort_reopens_whole(tmp_path, awkward):
    for cohort in (ro.datasets.acc(), awkward):
        ro.io.save_cohort(cohort, tmp_path / "saved.h5mu")
        again = ro.read_cohort(tmp_path / "saved.h5mu")
        assert_same(again, cohort)
        assert again.notes == cohort.notes


def test_a_newer_or_damaged_save_is_refused(tmp_path, awkward):
    data = ro.io.to_mudata(awkward)
    data.uns["rare_omics"] = json.dumps(
        json.loads(data.uns["rare_omics"]) | {"version": 99}
    )
    with pytest.raises(ro.InputError, match="newer"):
        ro.io.from_mudata(data)
    (tmp_path / "cut.h5mu").write_bytes(b"MuData (format")
    with pytest.raises(ro.InputError, match="damaged"):
        ro.read_cohort(tmp_path / "cut.h5mu")


def test_anndata_and_mudata_from_elsewhere():
    cohort = ro.datasets.acc()
    data = ro.io.to_anndata(cohort, "protein")
    assert ro.io.from_anndata(data).kinds == {"protein": "continuous"}
    del data.uns["rare_omics"]
    found = ro.io.from_anndata(data, "rppa")
    pd.testing.assert_frame_equal(found.survival, cohort.survival.loc[found.patients])
    both = ro.io.to_mudata(cohort)
    del both.uns["rare_omics"]
    assert ro.io.from_mudata(both).availability.equals(cohort.availability)


def test_a_cohort_saved_in_format_1_still_opens(reference, awkward):
    assert_same(ro.read_cohort(reference / "io" / "cohort_v1.h5mu"), awkward)


def test_the_command_names_the_flag_that_settles_it(folder, capsys):
    clinic = "id,time,status\na,5,2\nb,9,1\nc,7,2\n"
    files = {"x.csv": ",a,b,c\na,1.5,2,3\nb,4,5,6\nc,7,8,9\n", "clinic.csv": clinic}
    command = ["report", str(folder(files)), "--check"]
    for remedy in (["--set", "x.csv", "samples=rows"], ["--event-value", "2"]):
        assert main(command) == 2
        assert remedy[0] in capsys.readouterr().err
        command += remedy
    assert main(command) == 0
    assert "with 2 events" in capsys.readouterr().out


def test_the_command_goes_from_a_folder_to_a_report(tmp_path):
    cohort = ro.datasets.acc()
    for name in ("rna", "protein"):
        cohort.layers[name].iloc[:, :30].T.to_csv(tmp_path / f"{name}.csv")
    cohort.clinical[["days", "dead"]].to_csv(tmp_path / "clinic.csv")
    page = tmp_path / "report.html"
    assert main(["report", str(tmp_path), "-o", str(page)]) == 0
    assert "Survival: the time is days" in page.read_text(encoding="utf-8")
