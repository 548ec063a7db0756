"""Real files from the field, each against a reading that was computed independently."""

import shutil

import numpy as np
import pytest

import rare_omics as ro


@pytest.fixture(scope="module")
def formats(shared):
    return shared / "formats"


ES = "cbioportal/study_es_0"


@pytest.mark.parametrize(
    ("file", "shape", "sample", "feature", "value"),
    [
        (
            "geo/GSE14520-GPL571_series_matrix.txt.gz",
            (43, 300),
            "GSM362947",
            "1007_s_at",
            6.471,
        ),
        ("geo/GSE42872_series_matrix.txt", (6, 200), "GSM1052615", "7892501", 7.24559),
        (
            "gdc/star_gene_counts.tsv",
            (1, 96),
            "star_gene_counts",
            "ENSG00000000003.15",
            429,
        ),
        (
            f"{ES}/data_expression_median.txt",
            (526, 6),
            "TCGA-A1-A0SD-01",
            "CREB3L1",
            1.4345,
        ),
        (
            f"{ES}/data_methylation_hm27.txt",
            (311, 8),
            "TCGA-A1-A0SD-01",
            "ATP2A1",
            0.609122203,
        ),
        (f"{ES}/data_cna_log2.txt", (778, 7), "TCGA-A1-A0SB-01", "ACAP3", -0.005),
        (
            "xena/HTSeq-FPKM-UQ.csv",
            (10, 3),
            "TCGA-04-1331-01A",
            "ENSG00000000003.13",
            19.13,
        ),
        (
            "gct/gtex_v8_gene_reads.gct.gz",
            (200, 59),
            "GTEX-1117F-0226-SM-5GZZ7",
            "ENSG00000117118.9",
            1993,
        ),
        (
            "gct/p100_v1.3.gct.gz",
            (96, 96),
            "PM7-27493-001A01-3",
            "10011_DYRK_Y321_IYQY[+80]IQSR",
            0.918157217057044,
        ),
        (
            "gct/l1000_v1.2_padded.gct",
            (5, 10),
            "LJP005_A375_24H_X1_B19:A03",
            "200814_at",
            11.3819,
        ),
        ("gistic/all_data_by_genes.txt", (88, 200), "0A4HLD", "DDX11L1|chr1", -0.498),
        ("featurecounts/counts.txt", (9, 300), "DlpsB_1", "gene-ACX60_RS00005", 11588),
        (
            "r_write_table/gse14308_expression_matrix.tsv",
            (12, 100),
            "GSM357839",
            "20090",
            16.4019424616429,
        ),
    ],
)
def test_matrices(formats, file, shape, sample, feature, value):
    table = ro.io.read_matrix(formats / file)
    assert table.shape == shape
    assert table.loc[sample, feature] == value


def test_annotation_of_matrices(formats):
    gtex = ro.io.read_layer(formats / "gct/gtex_v8_gene_reads.gct.gz")
    assert gtex.values.sum().sum() == 138213412 and gtex.features.gene.iloc[0] == "SDHB"
    p100 = ro.io.read_layer(formats / "gct/p100_v1.3.gct.gz")
    assert p100.samples.shape == (96, 19) and p100.values.isna().sum().sum() == 1
    assert p100.features.columns.str.startswith("pr_").sum() == 11
    gistic = ro.io.read_layer(formats / "gistic/all_data_by_genes.txt")
    assert set(gistic.features.chromosome) == {"1"}
    assert (gistic.values.min().min(), gistic.values.max().max()) == (-1.184, 3.657)
    counts = ro.io.read_matrix(formats / "featurecounts/counts.txt")
    assert counts.iloc[0].sum() == 746734
    star = ro.io.read_matrix(formats / "gdc/star_gene_counts.tsv")
    assert star.sum().sum() == 6176 and "ENSG00000002586.20_PAR_Y" in star
    assert ro.io.read_matrix(formats / ES / "data_cna_discrete.txt").count().sum() > 400


def test_geo(formats):
    series = ro.io.read_geo(formats / "geo/GSE14520-GPL571_series_matrix.txt.gz")
    keys = series.samples[["Tissue", "Disease state", "Individual"]]
    assert keys.count().tolist() == [43, 41, 41]
    tumours, normals = ro.io.split_normals(series.values, series.samples)
    assert (len(tumours), len(normals)) == (22, 21)
    bare = ro.io.read_geo(formats / "geo/GSE99709_series_matrix.txt.gz")
    assert bare.values.shape == (12, 0) and "no expression table" in bare.notes[-1]
    assert (bare.samples["treated with"] == "Vehicle").sum() == 6
    probes = ro.io.read_platform(formats / "geo/GPL97.annot.gz")
    assert probes.shape == (400, 20 + 2) and probes.gene["200000_s_at"] == "PRPF8"
    assert probes["Gene symbol"].isna().sum() == 28 and probes.gene.isna().sum() == 43


@pytest.mark.parametrize(
    ("file", "shape"),
    [
        ("gdc/clinical.tsv", (57, 209)),
        ("cbioportal/msk_csf/data_clinical_patient.txt", (711, 3)),
        ("cbioportal/msk_csf/data_clinical_sample.txt", (1007, 8)),
        (f"{ES}/data_clinical_patients.txt", (841, 4)),
        (f"{ES}/data_clinical_samples.txt", (845, 2)),
        ("xena/TCGA-BRCA.survival.tsv.gz", (1268, 5)),
        ("gct/gtex_v8_rnaseq_samples.txt", (200, 3)),
        ("gct/gtex_v8_sample_attributes_head.txt", (2, 62)),
        ("target/TARGET_OS_Discovery_ClinicalData_20180618.xlsx", (89, 29)),
        ("r_write_table/sample.ped.tab", (55, 7)),
    ],
)
def test_clinical_sheets(formats, file, shape):
    assert ro.io.read_clinical(formats / file).shape == shape


@pytest.mark.parametrize(
    ("file", "patient", "time", "deaths"),
    [
        ("gdc/clinical.tsv", "TCGA-N8-A56S", 371, 35),
        ("cbioportal/msk_csf/data_clinical_patient.txt", "P-0042717", 4.241049413, 427),
        ("maf/tcga_laml_annot.tsv", "TCGA-AB-2802", 365, 133 - 11),
        (
            "target/TARGET_OS_Discovery_ClinicalData_20180618.xlsx",
            "TARGET-40-PAMRHD",
            74,
            30,
        ),
    ],
)
def test_survival(formats, file, patient, time, deaths):
    survival = ro.io.read_survival(formats / file)
    assert survival.loc[patient].tolist() == [time, 1]
    assert survival.event.sum() == deaths


def test_untidy_labels_and_codes(formats):
    target = ro.io.read_clinical(next((formats / "target").glob("*.xlsx")))
    assert target.Gender.value_counts().to_dict() == {"Male": 51, "Female": 38}
    assert target["Vital Status"].isna().sum() == 2
    assert "Leg/Foot" not in set(target["Primary tumor site"])
    gtex = ro.io.read_clinical(formats / "gct/gtex_v8_sample_attributes_head.txt")
    assert gtex.SMUBRID.iloc[0] == "0013756"
    xena = ro.io.read_survival(formats / "xena/TCGA-BRCA.survival.tsv.gz")
    assert xena.groupby(xena.index.str[:12]).event.max().sum() == 152


@pytest.mark.parametrize(
    ("file", "shape", "samples", "silent"),
    [
        ("maf/gdc_layout.maf", (30, 119), 1, 4),
        ("maf/gdc_chol_reexported.maf.gz", (96, 120), 3, 20),
        ("maf/tcga_laml.maf.gz", (2207, 17), 193, 449),
        ("cbioportal/msk_csf/data_mutations.txt", (200, 149), 27, None),
        (f"{ES}/data_mutations_extended.maf", (36, 168), 21, None),
        ("xena/TCGA-BRCA.mutect2_snv.tsv", (400, 11), 4, None),
    ],
)
def test_mutation_files(formats, file, shape, samples, silent):
    calls = ro.io.read_maf(formats / file)
    assert calls.shape == shape and calls.Tumor_Sample_Barcode.nunique() == samples
    assert silent in (None, (calls.Variant_Classification == "Silent").sum())
    assert len(ro.io.read_mutations(formats / file)) == samples


def test_sequenced_patients_without_calls_are_wild_type(formats):
    everyone = ro.io.read_clinical(formats / "maf/tcga_laml_annot.tsv").index
    table = ro.io.read_mutations(formats / "maf/tcga_laml.maf.gz", sequenced=everyone)
    assert len(table) == 200 and table[["FLT3", "DNMT3A"]].sum().tolist() == [52, 48]


def test_sample_sheets(formats):
    sheet = ro.io.read_sample_sheet(formats / "gdc/gdc_sample_sheet.tsv")
    assert sheet["sample"][[3, 5]].tolist() == ["TCGA-38-7271-01A", "TCGA-55-7914-01A"]
    assert sheet["sample"].isna().sum() == 1 and sheet.normal.sum() == 1
    slides = ro.io.read_sample_sheet(formats / "gdc/gdc_sample_sheet_slides.tsv")
    assert len(slides) == 60 and slides["sample"][0] == "TCGA-AZ-4313-01Z"


def test_segments(formats):
    laml = ro.io.read_seg(formats / "seg/LAML_CBS_segments.tsv")
    assert laml.shape == (400, 6) and laml["sample"].nunique() == 12
    one = ro.io.read_seg(formats / "seg/TCGA.AB.3009.hg19.seg.txt")
    assert len(one) == 818 and one.iloc[0].tolist()[1:] == [
        "1",
        61735,
        86341,
        15,
        -0.683,
    ]
    assert ro.io.read_seg(formats / ES / "data_cna_hg19.seg").shape == (9, 6)


def test_gene_lists_and_networks(formats):
    for file, count, size in (
        ("h.all.v7.0.symbols.gmt", 50, 200),
        ("enrichr_GO_BP_2021.gmt", 60, 31),
        ("mouse.reactome.gmt", 60, 64),
    ):
        sets = ro.io.read_gmt(formats / "gmt" / file)
        assert (len(sets), len(next(iter(sets.values())))) == (count, size)
    ranks = ro.io.read_rnk(formats / "rnk/naive.vs.th1.rnk")
    assert len(ranks) == 500 and ranks["170942"] == -63.3370337079998
    ranks = ro.io.read_rnk(formats / "rnk/temp.rnk.gz")
    assert len(ranks) == 22922 and ranks["ATXN1"] == 16.4567529278529
    for file, edges, nodes in (
        ("string_interactions.tsv", 891, 68),
        ("9606.protein.links.v11.0_excerpt.txt", 9, 10),
        ("sarc_hubs.sif", 45, 10),
    ):
        network = ro.io.read_network(formats / "network" / file)
        assert (len(network), len({*network.source, *network.target})) == (edges, nodes)
    bulk = formats / "network/9606.protein.links.v11.0_excerpt.txt"
    assert len(ro.io.read_network(bulk, min_score=0.7)) == 2


def test_cbioportal_studies(formats):
    study = ro.read_cohort(formats / ES, quiet=True)
    assert set(study.layers) == {"rna", "copy_number", "methylation", "mutations"}
    assert study.layers["rna"].loc["TCGA-A1-A0SD", "CREB3L1"] == 1.4345
    assert (study.layers["mutations"].sum(axis=1) == 0).sum() >= 9
    assert (study.time, study.time_unit) == ("OS_MONTHS", "months")
    # No patient with a recurrence has a time to it.
    assert set(study.endpoints) == {"OS"} and "DFS is left unread" in str(study.notes)
    msk = ro.read_cohort(formats / "cbioportal/msk_csf", quiet=True)
    assert msk.patients.str.fullmatch(r"P-\d{7}").all()
    assert msk.clinical.ONCOTREE_CODE.notna().all()


def test_bare_ids_match_their_barcodes(formats, tmp_path):
    for folder in ("target", "gistic"):
        shutil.copytree(formats / folder, tmp_path, dirs_exist_ok=True)
    cohort = ro.read_cohort(tmp_path, quiet=True)
    assert len(cohort.patients) == 88 and cohort.clinical.Gender.notna().all()
    assert np.array_equal(cohort.survival.loc["TARGET-40-PAMRHD"], [74, 1])


def test_an_edge_with_a_blank_end_is_refused(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target,score\nA,B,1\n,C,1\nD,,1\n")
    with pytest.raises(ro.InputError, match="one end blank, at D, C"):
        ro.io.read_network(tmp_path / "edges.csv")
