"""Every selector by name. A class is imported only when it is asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from dialogkit.errors import DialogkitError
from dialogkit.text import did_you_mean

if TYPE_CHECKING:
    from dialogkit.selectors.selector import Resources, Selector

# Each is written as its help shows it: an argument follows a colon, in brackets if it may be left out.
SELECTORS = {
    "tfidf": "dialogkit.selectors.tfidf:TfidfSelector",
    "dense[:ENCODER]": "dialogkit.selectors.dense:DenseSelector",
    "rae": "dialogkit.selectors.rae:RaeSelector",
    "cascade": "dialogkit.selectors.cascade:CascadeSelector",
    "sheet": "dialogkit.selectors.sheet:SheetSelector",
    "fire[:MODEL]": "dialogkit.selectors.fire:FireSelector",
    "cross:MODEL": "dialogkit.selectors.cross:CrossSelector",
    "py:MODULE.FUNCTION": "dialogkit.selectors.function:FunctionSelector",
}


def load_selector(name: str, resources: Resources) -> Selector:
    """A `py:` name runs code, so `name` must never come from a request or a workspace."""
    selector: Selector = resolve_name(SELECTORS[usage_of(name)])(name, resources)
    return selector


def usage_of(name: str) -> str:
    """The registry's entry for a name."""
    kind, colon, argument = name.partition(":")
    usages = {usage.partition(":")[0].rstrip("["): usage for usage in SELECTORS}
    if kind not in usages:
        remedy = did_you_mean(kind, usages) or f"Give one of: {', '.join(SELECTORS)}"
        raise DialogkitError(f"There is no selector {name!r}. {remedy}")
    usage = usages[kind]
    if not (argument and ":" in usage if colon else usage == kind or "[" in usage):
        raise DialogkitError(f"There is no selector {name!r}. Write it as: {usage}")
    return usage
