"""What holds for every public analysis. `catalogue.py` lists the calls."""

import re
from numbers import Real

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from calls import PANDAS, assert_same, contents, leaves, other_signs, replaced
from catalogue import catalogue
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from studies import Study

import rare_omics as ro

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
every_call = pytest.mark.parametrize("name", catalogue(Study(0)))
# There are a hundred calls, so each gets a small share of the profile's examples.
# A seed has nothing to shrink.
few = settings(max_examples=settings().max_examples // 25, phases=[Phase.generate])
seeds = st.integers(0, 2**32 - 1)
HAZARD_RATIO = {"hazard_ratio", "hazard_ratio_low", "hazard_ratio_high"}
# Columns that are blank by design, where their docstrings say.
BLANKS = {
    "module_traits": HAZARD_RATIO,  # only survival has one
    # The first group is the reference.
    "prognosis": {
        "estimate",
        "se",
        "ci_low",
        "ci_high",
        *HAZARD_RATIO,
        "crude",
        "crude_low",
        "crude_high",
        "p",
    },
    "quality.check": {"patient", "partner"},  # not every finding has them
    "segregation": {"frequency", "phenocopy", "shape"},  # parameters that were fixed
    "simulate_families": {"carrier", "onset"},  # untested and healthy relatives
}


def shuffled(call, rng):
    """The same call with the rows, columns and lists of genes in another order.

    The tables also get pandas' nullable types, which must not matter either.
    """
    for path, each in list(leaves(call)):
        if isinstance(each, PANDAS):
            for axis in range(each.ndim):
                each = each.take(rng.permutation(each.shape[axis]), axis=axis)
            each = each.convert_dtypes()
        elif path[-1] in ("sets", "genes") and isinstance(each, dict):
            each = {key: rng.permutation(each[key]).tolist() for key in reversed(each)}
        elif isinstance(each, list):
            each = rng.permutation(each).tolist()
        else:
            continue
        call = replaced(call, path, each)
    return call


@every_call
@few
@given(seed=seeds)
def test_the_answer_repeats_in_any_order_and_the_inputs_stay(name, seed):
    call = catalogue(Study(seed))[name]
    arguments = call.arguments()
    before = contents(arguments, depth=4)
    state = np.random.get_state()
    first = contents(call.function(**arguments))
    np.testing.assert_equal(np.random.get_state(), state)
    after = contents(arguments, depth=4)
    for part in before:
        assert_same(before[part], after[part], f"input {part}")

    assert first
    for part, again in contents(call.run()).items():
        assert_same(first[part], again, f"second {part}")

    with other_signs():
        other = contents(shuffled(call, np.random.default_rng(seed)).run(), depth=1)
    for part, answer in other.items():
        if isinstance(answer, (*PANDAS, Real)):
            assert_same(first[part], answer, f"shuffled {part}", 1e-5)


@every_call
def test_clean_input_gives_a_whole_answer(name):
    answer = catalogue(Study(0))[name].run()
    table = getattr(answer, "table", answer)
    if isinstance(table, (*PANDAS, Real)):
        table = pd.DataFrame([table] if isinstance(table, Real) else table)
        assert set(table.columns[table.isna().any()]) <= set(BLANKS.get(name, ()))
    if not isinstance(answer, ro.Result):
        return
    assert not re.search(r"\bnan\b", f"{answer.summary} {answer.methods}")
    assert answer.summary in repr(answer) and "<table" in answer._repr_html_()
    assert isinstance(answer.notes, tuple)
    assert all(isinstance(note, str) and note for note in answer.notes)
    assert f"rare_omics {ro.__version__}" in answer.methods
    with pytest.raises(AttributeError):
        answer.table = None
    style = dict(plt.rcParams)
    figure = answer.plot().figure
    figure.draw_without_rendering()
    assert any(ax.has_data() or ax.texts for ax in figure.axes)
    assert dict(plt.rcParams) == style
