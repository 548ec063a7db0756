"""No public function escapes the property tests."""

import inspect
import re
from pathlib import Path

from catalogue import catalogue
from studies import Study

import rare_omics as ro

# What is no analysis of tables, and the tests that cover it instead.
ELSEWHERE = {
    r"(.*\.)?read_\w+": "test_fuzz.py",
    r"(.*\.)?load\w*|write_tables|io\.save_cohort": "test_writers.py, frozen files",
    r"io\.(to|from)_(anndata|mudata)": "test_io_cohort.py",
    r"fdr|figures\..*": "their notebooks",
    r"fetch\..*": "test_fetch.py",
    r"report|(explore|reporting|workshop)\..*": "the tests of each interface",
    r"datasets\..*|io\.gene_table|reference\.tissue_medians": "bundled data: no input",
    r"power\.(scan_detectable|detectable_note)": "the scans that they write notes for",
}


def public_functions(package=ro, prefix=""):
    for name in package.__all__:
        member = getattr(package, name)
        if inspect.ismodule(member):
            yield from public_functions(member, f"{prefix}{name}.")
        elif inspect.isfunction(member):
            yield prefix + name, member
        elif (
            inspect.isclass(member)
            and hasattr(member, "fit")
            and not inspect.isabstract(member)
        ):
            yield prefix + name, member


def test_every_public_analysis_is_in_the_catalogue():
    called = {
        each for call in catalogue(Study(0)).values() for each in call.functions()
    }
    missing = [
        name
        for name, function in public_functions()
        if function not in called and not re.fullmatch("|".join(ELSEWHERE), name)
    ]
    assert not missing, f"Add a call of each to catalogue.py: {missing}"


def test_every_public_reader_is_fuzzed():
    fuzzed = Path(__file__).with_name("test_fuzz.py").read_text(encoding="utf-8")
    readers = {name.split(".")[-1] for name, _ in public_functions() if "read_" in name}
    assert readers and not [name for name in readers if f".{name}" not in fuzzed]
