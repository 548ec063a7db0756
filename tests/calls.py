"""A call as a value, so that a test can run it again with other inputs."""

from contextlib import contextmanager
from functools import cached_property
from numbers import Number
from unittest.mock import patch

import numpy as np
import pandas as pd

import rare_omics as ro
from rare_omics.core import components

PANDAS = (pd.DataFrame, pd.Series)


class Call:
    """`function(**inputs)`, where an input may itself be a `Call`."""

    def __init__(self, function, /, **inputs):
        self.function, self.inputs = function, inputs

    def arguments(self):
        return {name: _value(each) for name, each in self.inputs.items()}

    def run(self):
        return self.function(**self.arguments())

    @cached_property
    def value(self):
        return self.run()

    def using(self, /, **inputs):
        return Call(self.function, **self.inputs | inputs)

    def then(self, method, /, **inputs):
        """Call a method of this call's result."""

        def use(self, **arguments):
            return getattr(self, method)(**arguments)

        return Call(use, self=self, **inputs)

    def functions(self):
        yield self.function
        for each in self.inputs.values():
            if isinstance(each, Call):
                yield from each.functions()


def _value(given):
    return given.value if isinstance(given, Call) else given


def _items(node):
    """The inputs of a call, or the tables of a dictionary; otherwise nothing."""
    if isinstance(node, Call):
        return node.inputs
    tables = isinstance(node, dict) and any(
        isinstance(v, PANDAS) for v in node.values()
    )
    return node if tables else {}


def leaves(node, path=()):
    """Yield every input that is not built from others, with the way to it."""
    for name, each in _items(node).items():
        if _items(each):
            yield from leaves(each, (*path, name))
        else:
            yield (*path, name), each


def replaced(node, path, value):
    """The same call with `value` at the end of `path`."""
    if not path:
        return value
    change = {path[0]: replaced(_items(node).get(path[0]), path[1:], value)}
    return node.using(**change) if isinstance(node, Call) else node | change


def contents(thing, name="", depth=3):
    """The tables, arrays and numbers that a result or an input holds, by name."""
    if isinstance(thing, (*PANDAS, pd.Index, np.ndarray)):
        return {name: thing.copy()}
    if isinstance(thing, Number | str):
        return {name: thing}
    if isinstance(thing, tuple | list):
        parts = dict(enumerate(thing))
    elif isinstance(thing, ro.genetics.Genotypes):
        parts = {"dosages": thing.dosages(), "people": thing.people}
    else:
        parts = thing if isinstance(thing, dict) else getattr(thing, "__dict__", {})
    found = {}
    for key, part in parts.items() if depth else ():
        found |= contents(part, f"{name}.{key}", depth - 1)
    return found


def _plain_labels(table):
    return table.set_axis(table.index.tolist()).set_axis(table.columns.tolist(), axis=1)


def assert_same(first, second, name, tolerance=0.0):
    """Compare exactly or, with a `tolerance`, by label and to that precision."""
    if isinstance(first, PANDAS):
        first, second = pd.DataFrame(first), pd.DataFrame(second)
        options = {"check_exact": True}
        if tolerance:
            first, second = (_plain_labels(each) for each in (first, second))
            options = {
                "check_like": True,
                "check_dtype": False,
                "check_categorical": False,
                "rtol": tolerance,
                "atol": tolerance,
            }
        pd.testing.assert_frame_equal(first, second, obj=name, **options)
    elif isinstance(first, pd.Index):
        pd.testing.assert_index_equal(first, second, obj=name)
    elif tolerance:
        np.testing.assert_allclose(first, second, tolerance, tolerance, err_msg=name)
    else:
        np.testing.assert_equal(first, second, err_msg=name)


@contextmanager
def other_signs():
    """Turn every other eigenvector round, as another linear algebra library may."""

    def turned(solver):
        def solve(*arguments, **options):
            found = solver(*arguments, **options)
            found[1][..., ::-2] *= -1
            return found

        return solve

    with (
        patch.object(np.linalg, "eigh", turned(np.linalg.eigh)),
        patch.object(components, "eigh", turned(components.eigh)),
    ):
        yield
