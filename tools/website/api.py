"""The public names, with their signatures and docstrings read from the package."""

import dataclasses
import inspect
import re
from functools import cache, cached_property
from types import ModuleType

import rare_omics

# The heading that starts an entry in `nbs/api/`.
ENTRY = re.compile(r"(?m)^(#+) `(ro\.[\w.]+)`$")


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


def _returned(function: object) -> str:
    annotation = inspect.signature(function).return_annotation
    name = getattr(annotation, "__name__", annotation)
    package = function.__module__.split(".")[1]
    for each, thing in public().items():
        if thing.__name__ == name and thing.__module__.split(".")[1] == package:
            return f"Returns `{each}`."
    return ""


def describe(name: str) -> str:
    """What stands between an entry's heading and its example, in Markdown."""
    thing = public()[name]
    is_class = inspect.isclass(thing)
    parts = [_doc(thing)]
    if is_class and issubclass(thing, rare_omics.Result):
        fields = ", ".join(
            f"`{field.name}`"
            for field in dataclasses.fields(thing)
            if not field.name.startswith("_")
        )
        parts.append(f"Attributes: {fields}.")
    elif not (is_class and issubclass(thing, Exception)):
        parts.insert(0, f"::: signature\n```python\n{signature(name, thing)}\n```\n:::")
    parts.append(_members(thing) if is_class else _returned(thing))
    return "\n\n".join(filter(None, parts))
