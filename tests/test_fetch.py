"""Downloads, against a server on this machine that behaves as the services document."""

import gzip
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import rare_omics as ro
from rare_omics.fetch.client import SERVICES, DownloadError, NotFound

GMT = b"SET\turl\tTP53\tMYC\n"
HALLMARK = "/msigdb/2023.1.Hs/h.all.v2023.1.Hs.symbols.gmt"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        reply = self.server.files.get(self.path, 404)
        if isinstance(reply, list):  # one reply for each try, the last for ever
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        if reply == "silence":
            self.rfile.read(1)  # until the client gives up
        elif callable(reply):
            reply(self)
        elif isinstance(reply, int):
            self.send_error(reply)
        else:
            body, length = (GMT, 999) if reply == "broken" else (reply, len(reply))
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.files, running.asked = {}, []
        threading.Thread(
            target=running.serve_forever, args=(0.01,), daemon=True
        ).start()
        yield running
        running.shutdown()


@pytest.fixture
def client(server, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    mirrors = {
        name: f"http://127.0.0.1:{server.server_port}/{name}" for name in SERVICES
    }
    return ro.fetch.Client(tmp_path / "cache", mirrors, retries=2, pause=0)


def packed(text):
    return gzip.compress(text.replace(" ", "\t").encode("latin-1"))


def cached(client):
    return [path for path in client.cache.rglob("*") if path.is_file()]


def test_a_download_is_cached_with_its_provenance(server, client):
    server.files[HALLMARK] = GMT
    for _ in range(2):
        assert ro.fetch.msigdb(client=client) == {"SET": ["TP53", "MYC"]}
    assert len(server.asked) == 1
    record = json.loads(next(client.cache.rglob("*.json")).read_text())
    assert record["sha256"] == hashlib.sha256(GMT).hexdigest()
    assert record["address"].endswith(HALLMARK) and record["version"] == 1


def test_a_failed_refresh_keeps_the_earlier_file(server, client):
    server.files[HALLMARK] = [GMT, b"<html>Down for repair</html>"]
    sets = ro.fetch.msigdb(client=client)
    with pytest.raises(DownloadError):
        ro.fetch.msigdb(client=replace(client, refresh=True))
    assert ro.fetch.msigdb(client=client) == sets


@pytest.mark.parametrize(
    ("reply", "cause", "tries"),
    [
        (b"\n<!DOCTYPE html><title>Error</title>", "web page", 1),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS", 1),
        (gzip.compress(GMT * 999)[:-9], "cut short", 1),
        (b"", "empty", 1),
        ("broken", "broke off", 3),
        ("silence", "Timeout", 3),
        (503, "503", 3),
        (400, "400", 1),
        (404, "nothing at", 1),
    ],
)
def test_what_is_not_data_is_never_cached(server, client, reply, cause, tries):
    server.files[HALLMARK] = reply
    with pytest.raises(DownloadError, match=cause):
        ro.fetch.msigdb(
            client=replace(client, timeout=0.3 if reply == "silence" else 30)
        )
    assert cached(client) == [] and len(server.asked) == tries


def test_a_busy_server_is_tried_again(server, client):
    server.files[HALLMARK] = [429, "broken", GMT]
    assert list(ro.fetch.msigdb("hallmark", client=client)) == ["SET"]


def answer(status, body=b"", **headers):
    def send(handler):
        handler.server.headers = handler.headers
        handler.send_response(status)
        for name, value in headers.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(body)

    return send


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_transfer_goes_on(server, client, resumes):
    whole = b"".join(b"SET%d\turl\tTP53\n" % number for number in range(9000))
    rest = answer(206, whole[2**16 :], Content_Range=f"bytes {2**16}-/{len(whole)}")
    start = answer(200, whole[: 2**16], Content_Length=len(whole), ETag='"1"')
    server.files[HALLMARK] = [start, rest if resumes else answer(200, whole)]
    assert len(ro.fetch.msigdb(client=client)) == 9000
    assert server.headers["Range"] == f"bytes={2**16}-"
    record = json.loads(next(client.cache.rglob("*.json")).read_text())
    assert record["sha256"] == hashlib.sha256(whole).hexdigest()


def test_the_server_says_how_long_to_wait(server, client, monkeypatch):
    monkeypatch.setattr("time.sleep", (waits := []).append)
    server.files[HALLMARK] = [answer(429, Retry_After=40), GMT]
    assert ro.fetch.msigdb(client=client) and 40 in waits


@pytest.mark.parametrize("absent", [403, 404])
def test_a_cohort_with_gaps_opens_offline(server, client, absent):
    names = ("somaticmutation_wxs", "survival", "clinical")
    server.files = {f"/gdc/TARGET-RT.{name}.tsv.gz": [absent, 503] for name in names}
    counts = packed("Ensembl_ID TARGET-52-PAAAAA-01A\nENSG00000141510.18 3\n")
    server.files["/gdc/TARGET-RT.star_counts.tsv.gz"] = [counts, 503]
    first, again = (ro.fetch.target("RT", client=client) for _ in range(2))
    assert first.notes == again.notes and ("403" in first.notes[1]) == (absent == 403)


@pytest.mark.parametrize("source", ["geo", "cbioportal", "tcga", "target", "msigdb"])
def test_a_name_that_is_not_one_is_never_sent(server, client, source):
    with pytest.raises(ro.InputError):
        getattr(ro.fetch, source)("../other?x=1", client=client)
    assert server.asked == []


def test_tcga(server, client):
    ids = "TCGA-V4-A9E5-01 TCGA-V4-A9E7-01"
    server.files |= {
        "/gdc/TCGA-UVM.star_counts.tsv.gz": packed(
            "Ensembl_ID TCGA-V4-A9E5-01A TCGA-V4-A9E7-01A TCGA-V4-A9E7-11A\n"
            "ENSG00000163930.10 3 9.9672 1\n"
        ),
        "/tcga/mc3_gene_level/UVM_mc3_gene_level.txt.gz": packed(
            f"sample {ids}\nBAP1 1 0\n"
        ),
        "/tcga/survival/UVM_survival.txt": b"sample\t_PATIENT\tOS\tOS.time\n"
        b"TCGA-V4-A9E5-01\tTCGA-V4-A9E5\t1\t300\n"
        b"TCGA-V4-A9E7-01\tTCGA-V4-A9E7\t0\t900\n",
        "/tcga/TCGA.UVM.sampleMap/UVM_clinicalMatrix.gz": packed(
            "sampleID gender\nTCGA-V4-A9E5-01 MALE\n"
        ),
    }
    cohort = ro.fetch.tcga("Uveal melanoma", client=client)
    assert cohort.kinds == {"rna": "counts", "mutations": "binary"}
    assert cohort.layers["rna"].iloc[:, 0].tolist() == [7, 1000]
    assert cohort.features["rna"].gene.item() == "BAP1"
    assert cohort.survival.time.tolist() == [300, 900] and "gender" in cohort.clinical
    assert "Xena has no mirna data for UVM." in cohort.notes
    assert sum(note.startswith("Downloaded") for note in cohort.notes) == 4
    with pytest.raises(NotFound):
        ro.fetch.tcga("UVM", layers=["methylation"], client=client)
    assert len(ro.fetch.RARE_CANCERS) == 10


def test_target(server, client):
    one, two = "TARGET-40-PAKUZU-01A", "TARGET-40-PAMRHD-01A"
    server.files |= {
        "/gdc/TARGET-OS.star_counts.tsv.gz": packed(
            f"Ensembl_ID {one} {two}\nENSG00000141510.18 3 4\n"
        ),
        "/gdc/TARGET-OS.somaticmutation_wxs.tsv.gz": packed(
            f"sample gene effect\n{two} TP53 stop_gained\n"
        ),
        "/gdc/TARGET-OS.survival.tsv.gz": packed(f"sample OS.time OS\n{two} 74 1\n"),
    }
    cohort = ro.fetch.target("osteosarcoma", client=client)
    assert cohort.availability.to_numpy().tolist() == [[True, False], [True, True]]
    assert cohort.survival.loc["TARGET-40-PAMRHD"].tolist() == [74, 1]


def test_gtex_keeps_only_the_tissue(server, client):
    ids = ["GTEX-A1-0226-SM-1", "GTEX-B2-0426-SM-2", "TCGA-OR-A5J1-01"]
    server.files |= {
        "/toil/TcgaTargetGTEX_phenotype.txt.gz": packed(
            f"sample detailed_category _primary_site\n{ids[0]} Kidney_-_Cortex Kidney\n"
            f"{ids[1]} Liver Liver\n{ids[2]} Cancer\xca Kidney\n"
        ),
        "/toil/TcgaTargetGtex_rsem_gene_tpm.gz": packed(
            f"sample {' '.join(ids)}\nENSG00000141510.15 -9.9658 1 2\n"
            f"ENSG00000136997.14 3.0002 1 2\n"
        ),
    }
    normals = ro.fetch.gtex("kidney", "tpm", client=client)
    assert list(normals.index) == ids[:1]
    np.testing.assert_allclose(normals.iloc[0], [0, 8], atol=1e-3)
    with pytest.raises(ro.InputError, match="Liver"):
        ro.fetch.gtex("Lever", client=client)


def series(rows):
    return gzip.compress(
        b'!Series_title\t"A study"\n!Sample_platform_id\t"GPL9"\t"GPL9"\n'
        b'!Sample_characteristics_ch1\t"os months: 5"\t"status: alive"\n'
        b'!Sample_characteristics_ch1\t"status: dead"\t"os months: 9"\n'
        b'!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n'
        + rows
        + b"!series_matrix_table_end\n"
    )


@pytest.mark.parametrize(
    "platform",
    [
        "/geo/platforms/GPLnnn/GPL9/annot/GPL9.annot.gz",
        "/geo_web/query/acc.cgi?targ=self&form=text&view=full&acc=GPL9",
    ],
)
def test_geo_arrays(server, client, platform):
    folder = "/geo/series/GSE21nnn/GSE21257/matrix/"
    names = [f"GSE21257-GPL{n}_series_matrix.txt.gz" for n in (9, 90)]
    annotation = (
        b"^PLATFORM\n!platform_table_begin\nID\tGene Symbol\n1_at\tTP53\n"
        b"!platform_table_end\n"
    )
    server.files |= {
        folder: "".join(f'<a href="{name}">{name}</a>' for name in names).encode(),
        folder + names[0]: series(b'"1_at"\t6.5\t7.25\n'),
        platform: gzip.compress(annotation) if platform.endswith("gz") else annotation,
    }
    with pytest.raises(ro.InputError, match=r"GPL9, GPL90.*platform="):
        ro.fetch.geo("GSE21257", client=client)
    cohort = ro.fetch.geo("gse21257", "GPL9", client=client)
    assert cohort.survival.to_numpy().tolist() == [[5, 1], [9, 0]]
    assert cohort.features["expression"].gene.item() == "TP53"


def test_geo_sequencing(server, client):
    folder, counts = (
        "/geo/series/GSEnnn/GSE7/matrix/",
        "GSE7_raw_counts_GRCh38.p13_NCBI.tsv.gz",
    )
    link = f"/geo_web/download/?type=rnaseq_counts&acc=GSE7&format=file&file={counts}"
    server.files |= {
        folder: b'<a href="GSE7_series_matrix.txt.gz">',
        folder + "GSE7_series_matrix.txt.gz": series(b""),
        link: [404, packed("GeneID GSM1 GSM2\n7157 40 52\n")],
    }
    with pytest.raises(NotFound, match="supplementary"):
        ro.fetch.geo("GSE7", client=client)
    assert ro.fetch.geo_samples("GSE7", client=client).status.tolist() == [
        "dead",
        "alive",
    ]
    cohort = ro.fetch.geo("GSE7", client=client)
    assert cohort.kinds == {"expression": "counts"} and cohort.time_unit == "months"
    assert cohort.features["expression"].gene.item() == "TP53"


def test_cbioportal(server, client):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("acc/data_mrna.txt")
        member.size = len(
            text := b"Hugo_Symbol\tEntrez_Gene_Id\tA\tB\nTP53\t7157\t1.5\t2\n"
        )
        archive.addfile(member, io.BytesIO(text))
    server.files["/cbioportal/acc.tar.gz"] = buffer.getvalue()
    cohort = ro.fetch.cbioportal("acc", client=client)
    assert (
        cohort.layers["mrna"].TP53.tolist() == [1.5, 2] and "SHA-256" in cohort.notes[0]
    )


def test_reactome_and_string(server, client):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("ReactomePathways.gmt", GMT)
    server.files |= {
        "/reactome/current/ReactomePathways.gmt.zip": buffer.getvalue(),
        "/string/protein.links.v12.0/9606.protein.links.v12.0.txt.gz": gzip.compress(
            b"protein1 protein2 combined_score\n9606.A 9606.B 999\n"
            b"9606.B 9606.A 999\n9606.A 9606.C 200\n"
        ),
        "/string/protein.info.v12.0/9606.protein.info.v12.0.txt.gz": packed(
            "#string_protein_id preferred_name protein_size\n9606.A TP53 393\n"
            "9606.B MDM2 491\n"
        ),
    }
    assert ro.fetch.reactome(client) == {"SET": ["TP53", "MYC"]}
    assert ro.fetch.string(client=client).to_numpy().tolist() == [
        ["MDM2", "TP53", 0.999]
    ]
