"""The API reference explains every argument and every column of a result."""

import re

import pandas as pd
import pytest
from calls import leaves
from catalogue import catalogue
from studies import Study
from website import api

import rare_omics as ro

NAMES = {thing: name for name, thing in api.public().items()}
CALLS = {
    f"{NAMES[call.function]}, {name}": call
    for name, call in catalogue(Study(0)).items()
    if call.function in NAMES
}
# nbs/api/index.ipynb explains these once.
EVERYWHERE = {"se", "ci_low", "ci_high", "p", "q"}


@pytest.mark.parametrize("name", api.public())
def test_every_argument_is_explained(name):
    arguments = set(api.arguments(api.public()[name]))
    missing = arguments - api.mentioned(api.explanation(name))
    assert not missing, ", ".join(sorted(missing))


def labels_of_the_input(call):
    """A column may be named after the user's own layers, features or groups."""
    found = set()
    for path, value in leaves(call):
        found.update(path)
        if isinstance(value, pd.DataFrame):
            found.update(value.columns, value.index, value.to_numpy().ravel())
        elif isinstance(value, pd.Series):
            found.update(value.index, value)
    return found


@pytest.mark.parametrize("name", CALLS)
def test_every_column_is_explained(name):
    result = CALLS[name].value
    table = result.table if isinstance(result, ro.Result) else result
    if not isinstance(table, pd.DataFrame):
        return
    texts = [api.explanation(name.partition(",")[0])]
    if type(result) in NAMES:
        texts.append(api.explanation(NAMES[type(result)]))
    # Numbered columns, such as factor_1 and factor_2, are explained by the first.
    columns = {
        each for each in table if re.fullmatch("[a-z][a-z_]*[a-z]1?|.*_1", str(each))
    }
    explained = api.mentioned(" ".join(texts)) | EVERYWHERE
    missing = columns - explained - labels_of_the_input(CALLS[name])
    assert not missing, ", ".join(sorted(missing))
