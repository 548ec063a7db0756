"""A Cohort and its tables give one answer, and no known link passes for a finding."""

import numpy as np
import pandas as pd
import pytest
from calls import PANDAS, assert_same, contents
from catalogue import catalogue
from forms import LINKS, TESTS, cohort_form, p_values, untidy
from scipy.stats import binom

STUDY = untidy(0)
CALLS = catalogue(STUDY)
BOTH_FORMS = {
    name: form for name, call in CALLS.items() if (form := cohort_form(call, STUDY))
}
# Steps that take a table by design.
TABLES_ONLY = {"Cohort.with_layer", "consensus_cluster"}


def by_patient(answer):
    """A cohort shortens each barcode to its patient."""
    if isinstance(answer, pd.Index):
        return pd.Index([str(each).replace("-01A", "") for each in answer])
    if isinstance(answer, PANDAS):
        return answer.set_axis(by_patient(answer.index))
    return answer


@pytest.mark.parametrize("name", BOTH_FORMS)
def test_the_two_forms_agree_and_keep_the_same_patients(name):
    tables, cohort = (contents(e[name].run(), depth=1) for e in (CALLS, BOTH_FORMS))
    compared = [part for part, each in tables.items() if not isinstance(each, str)]
    assert compared
    for part in compared:
        assert_same(by_patient(tables[part]), by_patient(cohort[part]), part, 1e-6)


def test_every_analysis_of_a_layer_has_a_cohort_form():
    def takes_a_layer(call):
        return any(
            each is STUDY.x or each is STUDY.counts for each in call.inputs.values()
        )

    lacking = {name for name, call in CALLS.items() if takes_a_layer(call)}
    assert lacking - BOTH_FORMS.keys() <= TABLES_ONLY


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("name", TESTS)
def test_a_known_link_is_no_finding(name, link):
    """`benchmarks/bench_hidden_links.py` measures these rates in many more cohorts.

    Two cohorts are too few to judge by: of sixty checks, one would fail by chance,
    and a doubled rate would often pass. So a mild excess calls for eighteen more.
    """

    def exceeds(cohorts, confidence):
        p = np.concatenate([[], *p_values(link, name, range(cohorts))])
        return np.sum(p <= 0.05) > binom.ppf(confidence, len(p), 0.05)

    assert not (exceeds(2, 0.95) and exceeds(20, 0.995))
