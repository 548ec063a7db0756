"""The public names, with their signatures and docstrings read from the package."""

import dataclasses
import inspect
import re
from functools import cache, cached_property
from types import ModuleType

import rare_omics

# The heading that starts an entry in `nbs/api/`.
ENTRY = re.compile(r"(?m)^(#+) `(ro\.[\w.]+)`$")

# Arguments that mean the same everywhere, and so need no place in each docstring.
SHARED = {
    "cohort": "the patients' data, as a `ro.Cohort`.",
    "random_state": "the seed of the random numbers. The same seed repeats the answer.",
    "n_jobs": "the number of workers, or -1 for all cores. The answer stays the same.",
}


def _walk(module, prefix):
    for name in module.__all__:
        thing = getattr(module, name)
        if isinstance(thing, ModuleType):
            yield from _walk(thing, f"{prefix}.{name}")
        elif callable(thing):
            yield f"{prefix}.{name}", thing


@cache
def public() -> dict[str, object]:
    """Every public function and class, by the name that a user types."""
    return dict(_walk(rare_omics, "ro"))


def notebook(name: str) -> str:
    """The notebook that exports a public name, as the name of a page."""
    module = public()[name].__module__.split(".")[1:]
    return "/".join(part.lstrip("_") for part in module)


def signature(name: str, thing: object) -> str:
    """The call with its defaults. Annotations would bury them, so they are left out."""
    full = inspect.signature(thing)
    bare = [
        each.replace(annotation=each.empty)
        for each in full.parameters.values()
        if each.name != "self"
    ]
    text = str(inspect.Signature(bare))
    return name + re.sub(r"<(?:function|class) '?([\w.]+)[^>]*>", r"\1", text)


def _doc(thing: object) -> str:
    return inspect.getdoc(thing) or ""


def _members(cls: type) -> str:
    """The methods and properties that the package gives a class."""
    ours = [
        base
        for base in reversed(cls.__mro__)
        if base.__module__.startswith("rare_omics")
    ]
    entries = []
    for name in dict.fromkeys(name for base in ours for name in vars(base)):
        member = getattr(cls, name, None)
        # scikit-learn adds its own `set_fit_request` and the like to estimators.
        if re.match(r"_|set_\w+_request", name):
            continue
        if isinstance(member, property | cached_property):
            term = f".{name}"
        elif inspect.isroutine(member):
            term = signature(f".{name}", member)
        else:
            continue
        entries.append(f"`{term}`\n\n:   " + _doc(member).replace("\n", "\n    "))
    return "::: members\n" + "\n\n".join(entries) + "\n:::" if entries else ""


def _contents(cls: type) -> list[str]:
    """A class's docstring, a result's attributes, and its members."""
    if not issubclass(cls, rare_omics.Result):
        return [_doc(cls), _members(cls)]
    names = [each.name for each in dataclasses.fields(cls) if each.name[0] != "_"]
    attributes = ", ".join(f"`{name}`" for name in names)
    return [_doc(cls), f"Attributes: {attributes}.", _members(cls)]


def _returned(function: object) -> list[str]:
    """A link to the class that a function returns or, if it has no entry, its text."""
    kind = inspect.signature(function).return_annotation
    if isinstance(kind, str):
        kind = inspect.unwrap(function).__globals__.get(kind)
    if not (inspect.isclass(kind) and kind.__module__.startswith("rare_omics")):
        return []
    for name, thing in public().items():
        if thing is kind:
            return [f"Returns `{name}`."]
    text, *rest = _contents(kind)
    return [f"Returns `{kind.__name__}`. {text}", *rest]


def mentioned(text: str) -> set[str]:
    """The words that a text has in backticks."""
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", text))))


def arguments(thing: object) -> list[str]:
    """What a user passes to a function or class. They build no results or errors."""
    if inspect.isclass(thing) and issubclass(thing, rare_omics.Result | Exception):
        return []
    return list(inspect.signature(thing).parameters)


def explanation(name: str) -> str:
    """The docstrings of a public name and of what it returns, in Markdown."""
    thing = public()[name]
    is_class = inspect.isclass(thing)
    doc, *rest = _contents(thing) if is_class else [_doc(thing), *_returned(thing)]
    shared = [
        f"- `{each}`: {SHARED[each]}"
        for each in arguments(thing)
        if each in SHARED and each not in mentioned(doc)
    ]
    return "\n\n".join(filter(None, [doc, "\n".join(shared), *rest]))


def describe(name: str) -> str:
    """What stands between an entry's heading and its example, in Markdown."""
    thing = public()[name]
    if inspect.isclass(thing) and not arguments(thing):
        return explanation(name)
    call = f"::: signature\n```python\n{signature(name, thing)}\n```\n:::"
    return f"{call}\n\n{explanation(name)}"
