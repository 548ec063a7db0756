"""Damaged input gives a sensible answer or an `InputError`, and nothing else."""

import inspect
import re
import warnings
from numbers import Real

import numpy as np
import pandas as pd
import pytest
from calls import PANDAS, Call, leaves, replaced
from catalogue import catalogue
from hypothesis import settings
from studies import Study

import rare_omics as ro

CALLS = catalogue(Study(0))


def with_cells(table, where, value):
    """A copy with `value` in some cells of the last column, or in all of them."""
    kind = float if isinstance(value, float) else object
    frame = pd.DataFrame(table)
    changed = frame.astype(object)
    changed.iloc[where] = value
    changed = changed.infer_objects() if kind is float else changed
    return changed if table.ndim == 2 else changed.iloc[:, 0].rename(table.name)


def damaged_tables(table):
    ids, everywhere, corner = table.index, np.s_[:, :], np.s_[1, -1]
    yield "empty", table.iloc[:0]
    yield "one row", table.iloc[:1]
    yield "three rows", table.iloc[:3]
    yield "constant", table.iloc[[0] * len(table)].set_axis(ids)
    yield "zero", with_cells(table, everywhere, 0.0)
    yield "all missing", with_cells(table, everywhere, np.nan)
    yield "a gap", with_cells(table, corner, np.nan)
    yield "infinite", with_cells(table, corner, np.inf)
    yield "text", with_cells(table, corner, "see notes")
    yield "duplicate IDs", table.set_axis([ids[0], *ids[:-1]])
    yield "other IDs", table.rename(index="other {}".format)
    yield "an array", table.to_numpy()
    yield (
        "the other pandas type",
        table.iloc[:, 0] if table.ndim == 2 else table.to_frame(),
    )
    if table.ndim == 2:
        yield "one column", table.iloc[:, :1]
        yield "an empty column", with_cells(table, np.s_[:, -1], np.nan)
        yield "an empty row", with_cells(table, np.s_[1, :], np.nan)
        yield "duplicate columns", table.iloc[:, [0, *range(table.shape[1])]]
        yield "transposed", table.T


def damaged(value):
    """Yield what a user might give in place of a value, each with its name."""
    if isinstance(value, PANDAS):
        yield from damaged_tables(value)
    elif isinstance(value, dict | list | tuple):
        yield "empty", type(value)()
    elif isinstance(value, Real):
        yield "negative", -1
        yield "NaN", np.nan
    yield "a word", "many"
    if not isinstance(value, Real | str):
        yield "a number", 7
        yield "None", None


def numbered(call):
    """The same call with 7 for patient P07 and for gene G07."""

    def number(name):
        return int(name[1:]) if re.fullmatch(r"[PG]\d\d", str(name)) else name

    for path, each in list(leaves(call)):
        if isinstance(each, PANDAS):
            each = each.rename(number)
            call = replaced(
                call, path, each.rename(columns=number) if each.ndim == 2 else each
            )
        elif isinstance(each, list):
            call = replaced(call, path, list(map(number, each)))
        elif path[-1] == "sets":
            call = replaced(
                call, path, {k: list(map(number, v)) for k, v in each.items()}
            )
    return call


def options(call):
    """The numbers that a call leaves at their defaults."""
    for name, parameter in inspect.signature(call.function).parameters.items():
        if name not in call.inputs and type(parameter.default) in (int, float):
            yield (name,), parameter.default


def trials(call, seed):
    """Each way to damage one input of a call."""
    built = [
        ((name,), each)
        for name, each in call.inputs.items()
        if isinstance(each, Call) and name != "self"
    ]
    deep = [
        (path, each)
        for path, each in leaves(call)
        if len(path) == 1 or isinstance(each, PANDAS)
    ]
    yield "numbers as IDs", numbered(call)
    rng = np.random.default_rng(seed)
    for path, value in [*built, *deep, *options(call)]:
        # Many calls share their built inputs, so each call tries some of the damage.
        share = (
            settings().max_examples / 300
            if isinstance(call.inputs.get(path[0]), Call) and path[1:]
            else 1
        )
        for damage, other in damaged(value):
            if rng.random() < share:
                yield f"{'.'.join(path)}: {damage}", replaced(call, path, other)


def check_sensible(name, answer, clean):
    """A gap that clean input did not give must come with an explanation."""
    # Under 100 z-scores, the inflation is documented to be NaN.
    if isinstance(answer, Real) and name != "genomic_inflation":
        assert not np.isnan(answer), "the answer is NaN"
    if not isinstance(answer, ro.Result):
        return
    assert not re.search(r"\bnan\b", answer.summary), answer.summary
    assert answer.summary in repr(answer)
    table = answer.table
    gaps = table.isna().any() & ~clean.table.isna().any().reindex(
        table.columns, fill_value=False
    )
    if gaps.any():
        explained = set(answer.notes) - set(clean.notes) or {"flag", "status"} & set(
            table
        )
        assert explained, f"silent NaN in {list(table.columns[gaps])}"


@pytest.mark.parametrize("name", CALLS)
def test_damaged_input_is_answered_or_refused(name):
    clean, failures = CALLS[name].value, []
    for label, call in trials(CALLS[name], list(name.encode())):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            warnings.simplefilter("error", RuntimeWarning)
            try:
                check_sensible(name, call.run(), clean)
            except ro.InputError:
                pass
            except Exception as error:
                failures.append(f"{label}: {error!r}")
    assert not failures, "\n".join(failures)
