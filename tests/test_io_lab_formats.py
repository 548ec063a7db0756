"""The files that tools write, each laid out as its own documentation describes."""

import gzip
import io
import tarfile
import zipfile

import openpyxl
import pandas as pd
import psutil
import pyreadstat
import pytest

import rare_omics as ro
from rare_omics.cli import main
from rare_omics.io._text import files as limits

COUNTS = {"P1": [10, 20, 30, 40], "P2": [50, 60, 70, 80], "P3": [90, 100, 110, 120]}
RNA = "gene,P1,P2,P3\nTP53,10,20,35\nXIST,0,500,7\n"


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in files.items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            content = (
                text if name.endswith("csv") else text.replace(" ", "\t")
            ).encode()
            content = content.replace(b"~", b" ")
            path.write_bytes(gzip.compress(content) if name.endswith("gz") else content)
        return tmp_path

    return write


def read(path, **settings):
    return ro.read_cohort(path, quiet=True, draft=False, **settings)


@pytest.mark.parametrize(
    "file", ["experiment.rds", "eset.rds", "dge.rds", "multi.rds", "workspace.RData"]
)
def test_r_containers(reference, file):
    cohort = read(reference / "io" / file)
    ((name, layer),) = cohort.layers.items()
    assert layer.T.to_dict("list") == COUNTS
    assert cohort.features[name].chromosome.tolist() == ["17", "8", "X", "13"]
    assert cohort.survival.to_numpy().tolist() == [[5, 1], [40.5, 0], [12, 1]]
    sheet = cohort.clinical.map(lambda cell: "" if pd.isna(cell) else cell)
    assert sheet.seen.tolist() == ["2020-01-02", "", "2021-03-04"]
    assert sheet.centre["P1"] == "Liège" and sheet.nodes.tolist() == [1, "", 3]


def test_parts_of_r_files(reference):
    files = reference / "io"
    assert ro.io.read_matrix(files / "sparse.rds").T.to_dict("list") == COUNTS
    assert ro.io.read_matrix(files / "experiment.rds", measure="tpm").TP53["P1"] == 2.5
    assert ro.io.read_survival(files / "experiment.rds").event.sum() == 2
    with pytest.raises(ro.InputError, match='sheet="counts"'):
        ro.io.read_matrix(files / "workspace.RData")
    assert ro.io.read_matrix(files / "workspace.RData", sheet="counts").MYC["P2"] == 60


TOOLS = {
    "salmon": (
        "quants/{0}_quant/quant.sf",
        "Name Length EffectiveLength TPM NumReads\nENST1.2|ENSG1.4|-| 9 7 0.5 {1}.5\n"
        "ENST2.1|ENSG1.4|-| 9 7 0.5 0.5\nENST3.1|ENSG2.1|-| 9 7 1 8\n",
    ),
    "kallisto": (
        "{0}/abundance.tsv.gz",
        "target_id length eff_length est_counts tpm\nt1.1 9 7 {1} 2\nt2.1 9 7 1 2\n"
        "t3.1 9 7 8 2\n",
    ),
    "RSEM": (
        "{0}.genes.results",
        "gene_id transcript_id(s) length effective_length expected_count TPM FPKM\n"
        "ENSG1.4 t1,t2 9 7 {2}.00 1 1\nENSG2.1 t3 9 7 8.00 1 1\n",
    ),
    "HTSeq": (
        "{0}.htseq.counts",
        "ENSG1.4 {2}\nENSG2.1 8\n__no_feature 900\n__ambiguous 70\n",
    ),
    "STAR": (
        "star/{0}ReadsPerGene.out.tab",
        "N_unmapped 9 9 9\nN_multimapping 9 9 9\nN_noFeature 9 900 9\n"
        "N_ambiguous 9 9 9\nENSG1.4 99 1 {2}\nENSG2.1 9 0 8\n",
    ),
    "featureCounts": (
        "{0}_counts.txt",
        "#~Program:featureCounts\nGeneid Chr Start End Strand Length Aligned.bam\n"
        "ENSG1.4 1;1 5;9 7;12 +;+ 6 {2}\nENSG2.1 2 5 9 - 4 8\n",
    ),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_one_file_for_each_sample(folder, tool):
    name, text = TOOLS[tool]
    files = {name.format(f"P{n}-A"): text.format(0, 30 * n, 30 * n + 1) for n in (1, 2)}
    files |= {
        "quants/P1-A_quant/aux_info/ambig_info.tsv": "UniqueCount AmbigCount\n1 2\n",
        "star/P1-ASJ.out.tab": "chr1 5 9 1 1 0 4 0 30\n",
    }
    if tool == "kallisto":
        files["tx2gene.csv"] = "t1,ENSG1.4\nt2,ENSG1.4\nt3,ENSG2.1\n"
    study = folder(files)
    expected = {"ENSG1.4": {"P1-A": 31, "P2-A": 61}, "ENSG2.1": {"P1-A": 8, "P2-A": 8}}
    assert ro.io.read_matrix(study).to_dict() == expected
    cohort = read(study)
    assert cohort.layers["rna"].to_dict() == expected
    assert (cohort.kinds["rna"], cohort.assays["rna"]) == ("counts", "rna")


def test_samples_counted_against_different_genes(folder):
    files = {"a.txt": "G1 5\nG2 6\nG3 1\n", "b.txt": "G3 2\nG1 7\nG2 8\n"}
    assert ro.io.read_matrix(folder(files)).loc["b"].tolist() == [7, 8, 2]
    with pytest.raises(ro.InputError, match="c has other features"):
        read(folder({"c.txt": "G1 5\nG2 6\n"}))


HEAD = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT"
ANNOTATORS = {
    "VEP": (
        'CSQ,Description="From~VEP.~Format:~Allele|Consequence|SYMBOL|CANONICAL"',
        "CSQ=T|{1}|{0}|YES,T|stop_gained|{0}|,T|upstream_gene_variant|FAR|YES",
    ),
    "SnpEff": (
        "ANN,Description=\"Annotations:~'Allele~|~Annotation~|~Impact~|~Gene_Name'~\"",
        "ANN=T|intron_variant|LOW|{0},T|{1}|HIGH|{0}",
    ),
    "Funcotator": (
        'FUNCOTATION,Description="Fields~are:~Gencode_34_hugoSymbol|'
        'Gencode_34_variantClassification"',
        "FUNCOTATION=[{0}|{1}]",
    ),
    "ANNOVAR": (
        'ExonicFunc.refGene,Description="By~ANNOVAR"',
        "Func.refGene=exonic;Gene.refGene={0};ExonicFunc.refGene={1}",
    ),
}


def somatic_vcf(annotator, header, columns, rows):
    declared, info = ANNOTATORS[annotator]
    lines = ["##fileformat=VCFv4.2", f"##INFO=<ID={declared}>", *header]
    lines.append(f"{HEAD} {columns}")
    for gene, effect, verdict, rest in rows:
        lines.append(f"1 9 . C T . {verdict} {info.format(gene, effect)}{rest}")
    return "\n".join(lines)


@pytest.mark.parametrize("annotator", ANNOTATORS)
def test_somatic_vcfs(folder, annotator):
    rows = [
        ("TP53", "missense_variant", "PASS", " GT:DP 0/1:9 0/0:9"),
        ("RB1", "synonymous_variant", "PASS", " GT:DP 0/1:9 0/0:9"),
        ("NF1", "stop_gained", "weak_evidence", " GT:DP 0/1:9 0/0:9"),
        ("BRCA2", "stop_gained", "PASS", " GT:DP 1/1:9 0/1:9"),
    ]
    strelka = [("MEN1", "stop_gained", "PASS", ";SOMATIC DP 30 40")]
    files = {
        "vcf/x.vcf.gz": somatic_vcf(annotator, ["##tumor_sample=P1"], "P1 B7", rows),
        "vcf/P2.vcf": somatic_vcf(annotator, [], "NORMAL TUMOR", strelka),
        "vcf/P3.vcf": somatic_vcf(annotator, [], "NORMAL TUMOR", []),
    }
    study = folder(files | {"rna.csv": RNA})
    expected = {"MEN1": [0, 1, 0], "TP53": [1, 0, 0]}
    assert read(study).layers["mutations"].to_dict("list") == expected
    assert ro.io.read_mutations(study / "vcf").to_dict("list") == expected
    assert list(ro.mutations.as_table(study / "vcf/x.vcf.gz")) == ["TP53"]


@pytest.mark.parametrize("name", ["{}.somatic.{}.vcf", "{}/results/somatic.{}.vcf.gz"])
def test_substitutions_and_indels_of_one_tumour_are_joined(folder, name):
    files = {
        name.format(patient, kind): somatic_vcf(
            "VEP", [], "NORMAL TUMOR", [(gene, "stop_gained", "PASS", " DP 30 40")]
        )
        for patient in ("P1", "P2")
        for kind, gene in (("snvs", "TP53"), ("indels", "RB1"))
    }
    table = ro.io.read_mutations(folder(files))
    assert table.sum(axis=1).to_dict() == {"P1": 2, "P2": 2}


@pytest.mark.parametrize("heading", ["Mutation_Status", "Somatic_Status", "Origin"])
def test_germline_calls_under_any_heading(folder, heading):
    rows = ["P1 TP53 somatic", "P1 BRCA2 Germline", "P2 TP53 __UNKNOWN__"]
    path = folder({"m.maf": "\n".join([f"Sample Gene {heading}", *rows])}) / "m.maf"
    assert ro.io.read_mutations(path).to_dict("list") == {"TP53": [1, 1]}


def test_a_germline_vcf_is_not_somatic(folder):
    rows = [("BRCA2", "stop_gained", "PASS", " GT 0/1 0/0")]
    text = somatic_vcf("VEP", ["##source=HaplotypeCaller"], "P1 P2", rows)
    path = folder({"joint.vcf": text}) / "joint.vcf"
    with pytest.raises(ro.InputError, match=r'status=\["Germline"\]'):
        ro.io.read_mutations(path)
    assert ro.io.read_mutations(path, status=["Germline"]).BRCA2.tolist() == [1, 0]


def test_germline_genotypes(folder):
    text = (
        f"##fileformat=VCFv4.3\n{HEAD} A B C\n"
        "chr1 5 rs1 G C . PASS . GT:AD 0/1:3,4 1|1:0,9 ./.\n"
        "chr1 7 . T A,TA . . . GT 1/2 0/2 0/0\n"
        "chr1 8 rs3 T A . LowQual . GT 0/1 0/1 0/1\n"
        "chrX 9 rs4 T A . PASS . GT 1 0 ./1\n"
    )
    path = folder({"a.vcf.gz": text}) / "a.vcf.gz"
    found = ro.genetics.read_vcf(path, pd.DataFrame({"affected": [0, 1, 1]}, [*"CBA"]))
    assert found.dosages().fillna(-1).to_dict("list") == {
        "rs1": [1, 2, -1],
        "1:7:A:T": [1, 0, 0],
        "1:7:TA:T": [1, 1, 0],
        "rs4": [2, 0, -1],
    }
    assert found.people.affected.tolist() == [1, 1, 0]
    assert "rs3" in ro.genetics.read_vcf(path, failed=True).variants.index


PROTEINS = {
    "MaxQuant": {
        "proteinGroups.txt": "Protein~IDs Gene~names Peptides~P1 Intensity iBAQ~P1 "
        "iBAQ~P2 LFQ~intensity~P1 LFQ~intensity~P2 Potential~contaminant\n"
        "P04637 TP53 3 9 1 1 5000 0 \nP02768 ALB 3 9 1 1 9 9 +\n"
        "P01106 MYC 3 9 1 1 700 800 \n",
        "evidence.txt": "Sequence Score\nAAK 9\nCCR\n",
    },
    "DIA-NN": {
        "report.pg_matrix.tsv": "Protein.Group Genes N.Sequences D:\\x\\P1.raw "
        "D:\\x\\P2.raw\nP04637 TP53 4 5000 \nP01106 MYC 2 700 800\n",
        "report.pr_matrix.tsv": "Protein.Group Genes Precursor.Id a b\n"
        "P04637 TP53 A 1 2\n",
    },
    "DIA-NN's report": {
        "report.tsv": "Run Protein.Group Genes Q.Value PG.MaxLFQ\n"
        "P1 P04637 TP53 0.001 5000\nP1 P04637 TP53 0.002 5000\nP2 P04637 TP53 0.04 9\n"
        "P1 P01106 MYC 0 700\nP2 P01106 MYC 0 800\n"
    },
    "Olink": {
        "npx.csv": "SampleID;OlinkID;Assay;LOD;NPX\nP1;OID1;TP53;1;5000\n"
        "P2;OID1;TP53;1;\n"
        "P1;OID2;MYC;1;700\nP2;OID2;MYC;1;800\nCONTROL_SAMPLE_1;OID2;MYC;1;3\n"
        "P1;OID9;Extension control 1;1;0\n"
    },
    "Olink's wide sheet": {
        "npx.csv": "Study,,,\nNPX data,,,\nPanel,A,A,A\nAssay,TP53,MYC,QC Warning\n"
        "Uniprot ID,P04637,P01106,\nOlinkID,OID1,OID2,\n,,,\nP1,5000,700,Pass\n"
        "P2,No Data,800,Pass\n,,,\nLOD,1,1,\nMissing Data freq.,5%,0%,\n"
    },
}


@pytest.mark.parametrize("tool", PROTEINS)
def test_protein_tables(folder, tool):
    cohort = read(folder(PROTEINS[tool]))
    ((name, layer),) = cohort.layers.items()
    by_gene = layer.set_axis(cohort.features[name].gene, axis=1).fillna(-1)
    assert by_gene.to_dict("list") == {"TP53": [5000, -1], "MYC": [700, 800]}
    assert list(layer.index) == ["P1", "P2"] and cohort.assays[name] == "protein"


def test_one_of_several_measures(folder):
    text = "gene,S1_FPKM,S1_count,S2_FPKM,S2_count,log2FC\nTP53,0.5,7,1.5,9,2\n"
    path = folder({"a.csv": text}) / "a.csv"
    assert ro.io.read_matrix(path).TP53.to_dict() == {"S1": 7, "S2": 9}
    assert ro.io.read_matrix(path, measure="FPKM").TP53.tolist() == [0.5, 1.5]
    assert len(ro.io.read_matrix(path, measure="all")) == 5


def test_redcap(folder):
    files = {
        "rna.csv": RNA,
        "export.csv": "rec,redcap_repeat_instrument,redcap_repeat_instance,code,kin,"
        "weight,fu_months,vital_status,visit_complete\n1,,,P1,Ann,,,,\n"
        "1,visit,1,,,70,20,1,2\n1,visit,2,,,74,6,2,2\n2,,,P2,Bo,,,,\n2,visit,1,,,80,9,2,2\n",
        "dictionary.csv": 'Variable / Field Name,Field Type,"Choices, Calculations, OR '
        'Slider Labels",Identifier?\nrec,text,,\nkin,text,,y\n'
        'vital_status,radio,"1, Dead | 2, Alive",\n',
    }
    with pytest.raises(ro.InputError, match='"id": "code"'):
        read(folder(files))
    cohort = read(folder(files), files={"export.csv": {"id": "code"}})
    assert cohort.survival.dropna().to_numpy().tolist() == [[20, 1], [9, 0]]
    assert cohort.clinical.weight["P1"] == 70 and cohort.roles["kin"] == "identifier"


@pytest.mark.parametrize("ending", ["sav", "dta", "xpt"])
def test_spss_stata_and_sas(tmp_path, ending):
    sheet = pd.DataFrame(
        {"patient": [7, 8, 9], "months": [5.125, 400, 9], "dead": [1, 0, 1]}
    )
    labels = {"variable_value_labels": {"dead": {0: "Dead", 1: "Alive"}}}
    writer = getattr(pyreadstat, f"write_{ending.replace('xpt', 'xport')}")
    writer(
        sheet,
        str(path := tmp_path / f"a.{ending}"),
        **({} if ending == "xpt" else labels),
    )
    table = ro.io.read_survival(path)
    assert table.time.to_dict() == {"7": 5.125, "8": 400, "9": 9}
    assert table.event.tolist() == ([1, 0, 1] if ending == "xpt" else [0, 1, 0])


def test_anndata_in_a_folder(folder):
    import anndata
    from scipy.sparse import csr_matrix

    study = folder({"protein.csv": RNA})
    with pd.option_context("future.infer_string", False):
        obs = pd.DataFrame({"age": [61, 48]}, ["P1", "P2"])
        var = pd.DataFrame(index=["ENSG00000229807", "ENSG00000141510"])
        anndata.AnnData(csr_matrix([[1.5, 0], [2, 3]]), obs, var).write(
            study / "a.h5ad"
        )
    for cohort in (read(study), read(study / "a.h5ad")):
        assert cohort.layers["a"].loc["P2"].tolist() == [2, 3]
        assert cohort.features["a"].chromosome.tolist() == ["X", "17"]
        assert cohort.clinical.age["P1"] == 61


def test_ascat_segments(folder):
    text = "sample chr startpos endpos nMajor nMinor\n"
    text += "{0} 1 1 3000000 {1} {1}\n{0} 2 1 9 {1} 0\n"
    files = {f"P{n}.segments.txt": text.format(f"P{n}", n) for n in (1, 2)}
    layer = read(folder(files)).layers["copy_number"]
    # A doubled genome has the same losses.
    assert layer.to_numpy().tolist() == [[0, 0, 0, -1]] * 2


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.ped": "1 1 0 0 3 0 0 1 1 2 1 2 Ped: 1 Per: 1\n"
            "1 2 0 0 3 0 0 2 0 1 1 1 Ped: 1 Per: 2"
        },
        {
            "a.ped": "1 1 0 0 1 1.5 1/2 A\n1 2 0 0 2 x 1/1 U\nend",
            "a.dat": "T bmi\nM m\nA ill",
        },
        {"a.ped": "1 1 0 0 1 2 AG\n1 2 0 0 2 1 AA", "a.map": "CHR MARKER CM\n1 m 2.5"},
    ],
)
def test_dialects_of_ped(folder, files):
    pedigree = ro.genetics.read_pedigree(folder(files) / "a.ped")
    assert pedigree.table.affected.tolist() == [1, 0]
    assert pedigree.markers.calls.tolist() == [[[0, 1]], [[0, 0]]]


def test_what_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED", 10**5)
    content = b"gene,P1,P2\n" + b"TP53,0,0\n" * 10**5
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(content))
    for name in ("b.zip", "c.xlsx"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as zipped:
            zipped.writestr("a.csv", content)
    with tarfile.open(tmp_path / "d.tar.gz", "w:gz") as archive:
        (member := tarfile.TarInfo("a.csv")).size = len(content)
        archive.addfile(member, io.BytesIO(content))
    for path in sorted(tmp_path.iterdir()):
        with pytest.raises(ro.InputError, match="250 times its size"):
            read(path)


def test_a_far_cell_in_a_workbook_is_left_out_by_name(tmp_path):
    book = openpyxl.Workbook()
    for row in (["patient", "dose"], ["P1", 1.125], ["P2", 250]):
        book.active.append(row)
    book.active["XFD1048576"] = "x"
    book.save(tmp_path / "a.xlsx")
    table = ro.io.read_clinical(tmp_path / "a.xlsx")
    assert (
        table.dose.tolist() == [1.125, 250] and "XFD1048576" in table.attrs["notes"][0]
    )


def test_output_is_never_input(folder, capsys):
    export = {
        "paper/reproduce.ipynb": "{}",
        "paper/tables.xlsx": "",
        "paper/t/a.csv": RNA,
    }
    study = folder({"rna.csv": RNA} | export)
    assert list(read(study).layers) == ["rna"]
    (study / "link.html").symlink_to(study / "rna.csv")
    for name in ("rna.csv", "link.html"):
        assert main(["report", str(study), "-o", str(study / name)]) == 2
        assert ".html" in capsys.readouterr().err
    assert (study / "rna.csv").read_text() == RNA


def test_no_file_stays_open_after_an_error(folder):
    rows = "TP53 Silent P1\n" * 200 + "cut\n" + "TP53 Silent P1\n" * 9
    path = (
        folder({"a.maf": "Hugo_Symbol Variant_Classification Sample\n" + rows})
        / "a.maf"
    )
    with pytest.raises(ro.InputError, match="Line 202") as held:
        ro.io.read_mutations(path)
    assert held and str(path) not in [e.path for e in psutil.Process().open_files()]
