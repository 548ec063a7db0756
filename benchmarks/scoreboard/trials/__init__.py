"""The rows of the tables of error rates and of planned power, by topic."""

from importlib import import_module

TOPICS = (
    "subtypes survival risk differential reference batch meta mutations pathways "
    "networks genetics planner"
).split()
_ROWS = [row for name in TOPICS for row in import_module(f".{name}", __name__).ROWS]
TRIALS = {row.name: row for row in _ROWS if hasattr(row, "draw")}
PLANS = {row.name: row for row in _ROWS if row.name not in TRIALS}
