"""Everything that options and run files refer to by name: families, algorithms, and the parts of a sync.

Each is a dataclass of plain values, so a run file can hold it as JSON.
"""

import dataclasses
import importlib
import importlib.util
import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from formicary.core.checks import InputError
from formicary.core.importing import imported

# The method that marks each role.
ROLES = {
    "family": "terrain",
    "algorithm": "learner",
    "strategy": "merge",
    "topology": "sources",
    "schedule": "due",
    "stop rule": "reached",
}
_known: dict[str, list[tuple[str, Any]]] = {role: [] for role in ROLES}
_providers: dict[str, list[str]] = {role: [] for role in ROLES}


def built_in(thing: Any) -> bool:
    return bool(thing.__module__.startswith("formicary."))


def register[Part: type](name: str) -> Callable[[Part], Part]:
    """Class decorator: let options and run files refer to a problem, an algorithm or a part by this name."""

    def enter(part: Part) -> Part:
        roles = [role for role, method in ROLES.items() if hasattr(part, method)]
        if not roles or not dataclasses.is_dataclass(part):
            raise InputError(
                f"{part.__name__} must be a dataclass with one of the methods {', '.join(ROLES.values())}"
            )
        for role in roles:
            # A user's class comes before ours of the same name, whichever is imported first.
            _known[role].insert(len(_known[role]) if built_in(part) else 0, (name, part))
        if "family" in roles:
            part.registered_as(name)  # type: ignore[attr-defined]
        return part

    return enter


def provided_by(role: str, module: str) -> None:
    """Import a module only when something in this role is looked for."""
    _providers[role].append(module)


def import_plugin(name: str) -> None:
    """A module by its name, or a .py file."""
    path = Path(name)
    sys.path.append(str(path.parent))
    module = path.stem if path.suffix == ".py" else name
    if importlib.util.find_spec(module.partition(".")[0]) is None:
        raise InputError(f"--plugin: there is no module or file {name}")
    importlib.import_module(module)


def registered(role: str) -> list[tuple[str, Any]]:
    """With their names. Of two that share a name, the first counts. Some of ours may not be imported yet."""
    return _known[role]


def classes(role: str) -> list[tuple[str, Any]]:
    """All of them."""
    first(role, lambda *_: False)
    return _known[role]


def first(role: str, wanted: Callable[[str, Any], bool]) -> Any:
    """The first that is wanted, or None. No more modules are imported than it takes to find it."""
    for module in (__name__, *_providers[role]):
        imported(module)
        for name, part in _known[role]:
            if wanted(name, part):
                return part
    return None


def names(role: str) -> list[str]:
    return list(dict(classes(role)))


def find(role: str, name: str) -> Any:
    if part := first(role, lambda known, _: known == name):
        return part
    raise InputError(
        f"there is no {role} {name!r}; choose from {', '.join(names(role))}, "
        "or import the module that registers it (--plugin MODULE)"
    )


def name_of(part: type) -> str:
    """One that was never registered now is, under the name of its class."""
    for name, known in (each for listed in _known.values() for each in listed):
        if known is part:
            return name
    register(part.__name__)(part)
    return part.__name__


def modules() -> list[str]:
    """Those that another process must import to know the same names."""
    return sorted({part.__module__ for known in _known.values() for _, part in known} - {"__main__"})


def _argument(word: str) -> Any:
    try:
        return json.loads(word)
    except ValueError:
        return word


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def make(role: str, given: Any) -> Any:
    """A part from text such as ``every:10``, from what `describe` gave, or as it is."""
    if isinstance(given, str):
        name, _, listed = given.strip().partition(":")
        arguments, fields = [_argument(word.strip()) for word in listed.split(",") if word.strip()], {}
    elif isinstance(given, Mapping):
        name, arguments = given.get("name", ""), []
        fields = {key: _frozen(value) for key, value in given.get("fields", {}).items()}
    elif hasattr(given, ROLES[role]) and not isinstance(given, type):
        name_of(type(given))
        return given
    else:
        raise InputError(f"a {role} is a name, or an object with the method {ROLES[role]}, not {given!r}")
    part = find(role, name)
    try:
        return getattr(part, "from_arguments", part)(*arguments) if arguments else part(**fields)
    except TypeError:
        usage = ",".join(field.name.upper() for field in dataclasses.fields(part))
        raise InputError(
            f"the {role} {name} is written {name}{':' * bool(usage)}{usage}, not {given}"
        ) from None


def describe(part: Any) -> dict[str, Any]:
    name, fields = name_of(type(part)), dataclasses.asdict(part)
    try:
        return {"name": name, "fields": json.loads(json.dumps(fields))}
    except TypeError as error:
        raise InputError(f"the fields of {name} must be numbers, text or tuples of those: {error}") from None


def label(part: Any) -> str:
    """The text that `make` would turn into this part."""
    described = describe(part)
    if all(getattr(part, field.name) == field.default for field in dataclasses.fields(part)):
        return described["name"]
    values = [
        each
        for value in described["fields"].values()
        for each in (value if isinstance(value, list) else [value])
    ]
    return described["name"] + ":" * bool(values) + ",".join(map(str, values))
