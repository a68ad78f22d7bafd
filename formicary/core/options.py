"""Options, each declared once by an annotation. Checks, `help()` and the command line all follow from it."""

import dataclasses
import functools
import inspect
import math
import textwrap
import types
import typing
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from formicary.core.checks import InputError, known_names, number, one_of, whole_number

#: One value for all colonies, or a list with one for each.
type Each[Value] = Value | Sequence[Value]


@dataclasses.dataclass(frozen=True)
class Option:
    """Annotates a parameter: ``ranks: Annotated[int, Option("How many ants deposit", least=1)] = 6``."""

    help: str = ""
    least: float = -math.inf
    most: float = math.inf
    flag: str | None = None  #: on the command line, if not its name; "" for none
    metavar: str | None = None
    repeatable: bool = False


class Declared(NamedTuple):
    name: str
    kinds: tuple[Any, ...]  #: the types of a single value
    listed: bool  #: whether it may be a sequence of them
    option: Option

    @property
    def choices(self) -> list[Any]:
        return [each for kind in self.kinds if typing.get_origin(kind) is Literal for each in kind.__args__]

    def checked(self, value: Any) -> Any:
        """A single value, if its type is a number, a truth value or a choice."""
        name, least, most = self.name, self.option.least, self.option.most
        if isinstance(value, str) and (str in self.kinds or value in self.choices):
            return value
        if float in self.kinds:
            return number(name, value, least, most)
        if int in self.kinds:
            return whole_number(name, value, int(max(least, -(2**62))), min(most, 2**62))
        if self.kinds == (str,):
            raise InputError(f"{name} must be text, not {value!r}")
        choices = [True, False] if bool in self.kinds else self.choices
        return one_of(name, value, choices) if choices else value


def _declared(name: str, annotation: Any, usual: Option) -> Declared:
    kinds, listed, option, open_ = [], False, usual, [annotation]
    for kind in open_:
        origin, parts = typing.get_origin(kind), typing.get_args(kind)
        if isinstance(origin or kind, typing.TypeAliasType):
            open_.append(origin.__value__[parts] if origin else kind.__value__)
        elif origin is Annotated:
            option = next((each for each in parts if isinstance(each, Option)), option)
            open_.append(parts[0])
        elif origin in (types.UnionType, Sequence):
            listed |= origin is Sequence
            open_.extend(parts)
        elif kind is not types.NoneType and kind not in kinds:
            kinds.append(kind)
    return Declared(name, tuple(kinds), listed, option)


@functools.cache
def options_of(owner: Any, usual: type | None = None) -> dict[str, Declared]:
    """Those of a TypedDict, a dataclass, or a function's parameters that have defaults. Do not change them.

    One without an `Option` of its own has that of its namesake among those of `usual`.
    """
    namesakes = options_of(usual) if usual else {}
    hints, found = typing.get_type_hints(owner, include_extras=True), {}
    if dataclasses.is_dataclass(owner):
        hints = {field.name: hints[field.name] for field in dataclasses.fields(owner)}
    elif inspect.isroutine(owner):
        parameters = inspect.signature(owner).parameters.values()
        for each in parameters:
            if each.kind is each.VAR_KEYWORD and typing.get_origin(hints.get(each.name)) is typing.Unpack:
                found = options_of(hints[each.name].__args__[0]).copy()
        optional = [each for each in parameters if each.default is not each.empty]
        hints = {each.name: hints.get(each.name, type(each.default)) for each in optional}
    for name, hint in hints.items():
        found[name] = _declared(name, hint, namesakes[name].option if name in namesakes else Option())
    return found


def given(options: Mapping[str, Any], *allowed: Collection[str]) -> dict[str, Any]:
    """The options that are set. An unknown one is an error."""
    known_names(options, [name for each in allowed for name in each])
    return {name: value for name, value in options.items() if value is not None}


def spelt_out[Function: Callable[..., Any]](function: Function) -> Function:
    """Show the options of ``**options: Unpack[...]`` in a function's signature and docstring."""
    signature = inspect.signature(function)
    *plain, rest = signature.parameters.values()
    packed = typing.get_args(rest.annotation)[0]
    hints = typing.get_type_hints(packed)
    named = [
        inspect.Parameter(name, rest.KEYWORD_ONLY, default=None, annotation=hints[name]) for name in hints
    ]
    lines = [f"{name}: {each.option.help}" for name, each in options_of(packed).items()]
    listing = "\n".join(
        textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="      ") for line in lines
    )
    function.__doc__ = f"{inspect.getdoc(function)}\n\nOptions, where None is the default:\n{listing}"
    others = rest.replace(name="others", annotation=Any)
    function.__signature__ = signature.replace(parameters=[*plain, *named, others])  # type: ignore[attr-defined]
    return function


class Entry[Value]:
    """An entry of a result's `score`, as an attribute that editors and `help()` know."""

    def __init__(self, meaning: str) -> None:
        self.__doc__ = meaning

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: Any, owner: type | None = None) -> Value:
        return self if result is None else result.__getattr__(self._name)  # type: ignore[return-value]


def as_flags(options: Mapping[str, Any]) -> dict[str, str]:
    """Names and values as the command line takes them."""

    def shown(value: Any) -> str:
        if isinstance(value, list):
            return ",".join(map(shown, value))
        return f"{value:.12g}" if isinstance(value, float) else str(value)

    return {name.replace("_", "-"): shown(value) for name, value in options.items()}
