"""Parts by name. A part is a frozen dataclass of plain values, so a run file can hold it as JSON."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from formicary.envs.basics import InputError

Part = TypeVar("Part", bound=type)

# The method that marks each role.
ROLES = {"strategy": "merge", "topology": "sources", "schedule": "due", "stop rule": "reached"}
_known: dict[str, dict[str, type]] = {role: {} for role in ROLES}


def register(name: str) -> Callable[[Part], Part]:
    """Class decorator: let options and run files refer to a part by this name."""

    def enter(part: Part) -> Part:
        roles = [role for role, method in ROLES.items() if hasattr(part, method)]
        if not roles or not dataclasses.is_dataclass(part):
            raise InputError(
                f"{part.__name__} must be a dataclass with one of the methods {', '.join(ROLES.values())}"
            )
        for role in roles:
            _known[role][name] = part
        return part

    return enter


def names(role: str) -> list[str]:
    return list(_known[role])


def modules() -> list[str]:
    """Those that another process must import to know the same parts."""
    return sorted({part.__module__ for known in _known.values() for part in known.values()} - {"__main__"})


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
        if type(given) not in _known[role].values():
            register(type(given).__name__)(type(given))
        return given
    else:
        raise InputError(f"a {role} is a name, or an object with the method {ROLES[role]}, not {given!r}")
    if name not in _known[role]:
        raise InputError(
            f"there is no {role} {name!r}; choose from {', '.join(names(role))}, "
            "or import the module that registers it (--plugin MODULE)"
        )
    part = _known[role][name]
    try:
        return getattr(part, "from_arguments", part)(*arguments) if arguments else part(**fields)
    except TypeError:
        usage = ",".join(field.name.upper() for field in dataclasses.fields(part))
        raise InputError(
            f"the {role} {name} is written {name}{':' * bool(usage)}{usage}, not {given}"
        ) from None


def describe(part: Any) -> dict[str, Any]:
    name = next(name for known in _known.values() for name, kind in known.items() if kind is type(part))
    fields = dataclasses.asdict(part)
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
