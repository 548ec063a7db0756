"""A reader given a mangled file reads it or raises `InputError`, and nothing else.

For a long run: pytest tests/test_fuzz.py --hypothesis-profile=thorough
"""

import gzip
import io
import re
import warnings
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rare_omics as ro
from rare_omics.core.storage import load_model, save_model

MATRIX = "gene,P1,P2,P3\nTP53,1.5,2,3\nKRAS,4,NA,6.25\nEGFR,7,8,9\n"
CLINICAL = (
    "patient;age;sex;OS months;vital status\n"
    "P1;61,5;f;12;Dead\nP2;48;m;30;Alive\nP3;;f;7;Dead\n"
)
DATES = (
    "id,date of diagnosis,date of death,date of last follow-up\n"
    "P1,2020-01-15,2021-03-01,2021-02-01\nP2,2019-11-30,,2022-06-17\n"
)
MAF = (
    "#version 2.4\n"
    "Hugo_Symbol\tTumor_Sample_Barcode\tVariant_Classification\tStart_Position\tFILTER\n"
    "TP53\tP1\tMissense_Mutation\t7577120\tPASS\nKRAS\tP2\tSilent\t25398284\tPASS\n"
)
SEG = "ID\tchrom\tstart\tend\tseg.mean\nP1\t1\t1\t900\t0.5\nP2\tchrX\t5\t700\t-1\n"
GCT = "#1.2\n2\t2\nName\tDescription\tP1\tP2\nTP53\tna\t1\t2.5\nKRAS\tna\t3\t4\n"
SERIES = (
    '!Series_title\t"A study"\n!Sample_title\t"a"\t"b"\n'
    '!Sample_characteristics_ch1\t"age: 50"\t"age: 61"\n!series_matrix_table_begin\n'
    '"ID_REF"\t"GSM1"\t"GSM2"\n"1_at"\t1.5\t2\n"2_at"\t3\t4\n!series_matrix_table_end\n'
)
PLATFORM = (
    "^PLATFORM = GPL1\n!platform_table_begin\nID\tGene symbol\n"
    "1_at\tTP53\n2_at\tKRAS///NRAS\n!platform_table_end\n"
)
PROBES = (
    "IlmnID,CHR,MAPINFO,UCSC_RefGene_Name,UCSC_RefGene_Group\n"
    "cg00000001,17,100,TP53;WRAP53,Body;TSS200\ncg00000002,X,200,AR,Body\n"
)
SAMPLE_SHEET = (
    "File ID\tFile Name\tCase ID\tSample ID\tSample Type\n"
    "1\ta.star_gene_counts.tsv\tP1\tP1-01A\tPrimary Tumor\n"
)
STAR = (
    "# gene-model: GENCODE v36\ngene_id\tgene_name\tunstranded\nN_unmapped\t\t5\n"
    "ENSG00000141510.1\tTP53\t12\nENSG00000133703.2\tKRAS\t7\n"
)
PED = "F 1 0 0 1 2 1 2\nF 2 0 0 2 1 1 1\nF 3 1 2 1 2 1 2\nF 4 1 2 2 1 0 0\n"
FAMILY = (
    "id,father,mother,sex,diagnoses,age,proband,twin,rs1\n"
    "a,,,m,sarcoma 34; lung (60),70,no,,A/G\nb,,,f,,68,no,,A/A\n"
    "c,a,b,f,breast 29,41,yes,MZ1,AG\nd,a,b,f,,41,no,MZ1,AG\n"
)
VCF = (
    '##INFO=<ID=CSQ,Description="Format: Allele|Consequence|SYMBOL">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tNORMAL\tP1\n"
    "17\t9\trs1\tC\tT,A\t.\tPASS\tCSQ=T|stop_gained|TP53\tGT:DP\t0/0:9\t0/1:9\n"
)
SALMON = "Name\tEffectiveLength\tNumReads\nt1\t7\t1.5\nt2\t8\t2\n"
ASCAT = "sample,chr,startpos,endpos,nMajor,nMinor\nP1,1,1,900,1,1\nP1,2,5,70,2,0\n"
MAXQUANT = "Protein IDs,Intensity P1,Intensity P2,Reverse\nQ1,500,0,\nQ2,9,700,+\n"
OLINK = "SampleID,OlinkID,Assay,NPX\nP1,OID1,IL6,1.5\nP2,OID1,IL6,2\n"
REDCAP = (
    "record_id,redcap_event_name,last contact date,diagnosis date,status\n"
    "P1,a,2020-02-01,2020-01-01,Alive\nP1,b,2021-03-01,,Dead\n"
)
META = (
    "cancer_study_identifier: a\ngenetic_alteration_type: MRNA_EXPRESSION\n"
    "datatype: CONTINUOUS\nstable_id: rna\ndata_filename: data_rna.txt\n"
)
MANIFEST = (
    'version = 1\ntime_unit = "months"\nkinds = { rna = "continuous" }\n'
    'ignore = []\n[files."rna.csv"]\nsamples = "columns"\ndecimal = "."\n'
)
SETTINGS = 'time = "os_months"\nevent = "vital_status"\nbatch = "sex"\nsequenced = []\n'
STUDY = {"rna.csv": MATRIX, "clinical.csv": CLINICAL}
PLINK = {
    "a.bed": b"l\x1b\x01\x0b\x02",
    "a.bim": "1 rs1 0 100 A G\nX rs2 0 200 C T\n",
    "a.fam": "F 1 0 0 1 2\nF 2 0 0 2 1\n",
}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def read_folder(path):
    return ro.read_cohort(path.parent, quiet=True)


def read_star(path):
    return ro.io.read_star_counts(path.parent, path.with_name("sheet.tsv"))


def saved_model():
    with TemporaryDirectory() as folder:
        save_model(f"{folder}/model", "trial", 1, {}, {"a": np.ones(9), "b": np.eye(2)})
        return Path(folder, "model").read_bytes()


def read_model(path):
    arrays = load_model(path, "trial", 1)[1]
    return arrays["a"].sum() + arrays["b"].sum()


# Each reader is given the first of its files. Any of them may be mangled.
READERS = {
    "matrix": (ro.io.read_matrix, {"a.csv": MATRIX}),
    "gzip": (ro.io.read_matrix, {"a.csv.gz": gzip.compress(MATRIX.encode(), mtime=0)}),
    "long": (ro.io.read_layer, {"a.csv": "sample,gene,value\nP1,TP53,1\nP2,TP53,2\n"}),
    "gct": (ro.io.read_layer, {"a.gct": GCT}),
    "clinical": (ro.io.read_clinical, {"a.csv": CLINICAL}),
    "survival": (ro.io.read_survival, {"a.csv": CLINICAL}),
    "dates": (ro.io.read_survival, {"a.csv": DATES}),
    "maf": (ro.io.read_maf, {"a.maf": MAF}),
    "mutations": (ro.io.read_mutations, {"a.maf": MAF}),
    "seg": (ro.io.read_seg, {"a.seg": SEG}),
    "geo": (ro.io.read_geo, {"a.txt": SERIES}),
    "platform": (ro.io.read_platform, {"a.annot": PLATFORM}),
    "probes": (ro.io.read_probes, {"a.csv": PROBES}),
    "sample sheet": (ro.io.read_sample_sheet, {"sheet.tsv": SAMPLE_SHEET}),
    "star": (read_star, {"sheet.tsv": SAMPLE_SHEET, "a.star_gene_counts.tsv": STAR}),
    "gmt": (ro.io.read_gmt, {"a.gmt": "one\tna\tTP53\tKRAS\ntwo\t\tEGFR\n"}),
    "rnk": (ro.io.read_rnk, {"a.rnk": "TP53\t2.5\nKRAS\t-1\nEGFR\t0\n"}),
    "sif": (ro.io.read_network, {"a.sif": "TP53 pp MDM2 ATM\nKRAS pp BRAF\n"}),
    "edges": (ro.io.read_network, {"a.csv": "source,target,score\nA,B,0.5\nB,C,1\n"}),
    "ped": (ro.genetics.read_pedigree, {"a.ped": PED, "a.map": "17 rs1 0 100\n"}),
    "family": (ro.genetics.read_pedigree, {"a.csv": FAMILY}),
    "plink": (lambda path: ro.genetics.read_plink(path).dosages(), PLINK),
    "genotypes": (lambda path: ro.genetics.read_vcf(path).dosages(), {"a.vcf": VCF}),
    "vcf": (ro.io.read_mutations, {"a.vcf": VCF}),
    "salmon": (
        read_folder,
        {"a.sf": SALMON, "b.sf": SALMON, "t2g.csv": "t1,G\nt2,G\n"},
    ),
    "ascat": (ro.io.read_seg, {"a.csv": ASCAT}),
    "maxquant": (ro.io.read_layer, {"a.csv": MAXQUANT}),
    "olink": (ro.io.read_layer, {"a.csv": OLINK}),
    "redcap": (ro.io.read_survival, {"a.csv": REDCAP}),
    "folder": (read_folder, STUDY | {"calls.maf": MAF, "copies.seg": SEG}),
    "manifest": (read_folder, {"cohort.toml": MANIFEST} | STUDY),
    "settings": (read_folder, {"cohort.toml": SETTINGS} | STUDY),
    "cbioportal": (read_folder, {"meta_rna.txt": META, "data_rna.txt": MATRIX}),
    "zip": (partial(ro.read_cohort, quiet=True), {"a.zip": zipped(STUDY)}),
    "model": (read_model, {"model": saved_model()}),
}
TOKENS = [
    *("", " ", "\t", ",", ";", '"', "\n", "\r", "#", "!", "|", "/", ":", ".", "\x00"),
    *("0", "1", "-9", "1e999", "9" * 25, "1,234", "1.234,5", "inf", "NA", "true", "²"),
    *("é", "\ufeff", "\u2028", "٣", "1-Mar", "31/02/2020", "TCGA-AA-0001-11A", "Total"),
    *("gene", "sample", "id", "time", "status", "P1", "TP53", "[]", "{}", "(days)"),
]
EDITS = ("replace", "insert", "cut", "drop line", "repeat line", "column", "byte")
edits = st.lists(
    st.tuples(
        st.sampled_from(EDITS),
        st.sampled_from(range(1009)),
        st.sampled_from(TOKENS).map(str.encode),
    ),
    min_size=1,
    max_size=4,
)


def mangle(data, edit, where, token):
    """Edit a file's bytes in one of the ways that people and broken downloads do."""
    at = where * len(data) // 1009
    if edit == "cut":
        return data[:at]
    if edit == "insert":
        return data[:at] + token + data[at:]
    if edit == "byte":
        return data[:at] + bytes([where % 256]) + data[at + 1 :]
    lines = [re.split(rb"([\t,; ])", line) for line in data.split(b"\n")]
    row = where % len(lines)
    if edit == "drop line":
        del lines[row]
    elif edit == "repeat line":
        lines.insert(row, lines[row])
    else:
        for cells in lines[row:] if edit == "column" else [lines[row]]:
            cells[2 * (where // 7 % ((len(cells) + 1) // 2))] = token
    return b"\n".join(map(b"".join, lines))


def read(name, changes=()):
    reader, files = READERS[name]
    files = {k: v.encode() if isinstance(v, str) else v for k, v in files.items()}
    for edit, where, token in changes:
        file = list(files)[where % len(files)]
        files[file] = mangle(files[file], edit, where, token)
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        for file, data in files.items():
            Path(folder, file).write_bytes(data)
        return reader(Path(folder, next(iter(files))))


@pytest.mark.parametrize("name", READERS)
def test_the_unmangled_files_are_read(name):
    assert read(name) is not None


@pytest.mark.parametrize("name", READERS)
@given(changes=edits)
def test_a_mangled_file_is_read_or_refused(name, changes):
    with suppress(ro.InputError):
        assert read(name, changes) is not None
