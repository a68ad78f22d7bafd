"""The three kinds of compiled function. numba's private options appear only here."""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core.typing import templates
from numba.extending import overload_method

from formicary.core.compiled.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Bundle = TypeVar("Bundle", bound=type)

# Without `_nrt=False`, each bundle of arrays passed to a helper costs 50 ns in reference counts.
_COMMON: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {**_COMMON, "no_cpython_wrapper": True}


def _compile(function: Function, **options: Any) -> Any:
    dispatcher = numba.njit(**options)(function)
    resolve = dispatcher.get_call_template

    def resolve_widened(args: Any, keywords: Any) -> Any:
        # One compilation serves callers that pass int32, int64 or a literal.
        plain = [types.unliteral(kind) for kind in args]
        wide = [types.int64 if kind in (types.int32, types.uint32) else kind for kind in plain]
        return resolve(tuple(wide), keywords)

    dispatcher.get_call_template = resolve_widened
    return dispatcher


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached, frees the GIL and cannot allocate."""
    dispatcher = _compile(function, nogil=True, **_COMMON)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Compile a small function that only compiled code may call, inlined into its callers."""
    return cast(Function, _compile(function, forceinline=True, **_INNER))


def routine(function: Function) -> Function:
    """Compile a larger function that only compiled code may call."""
    return cast(Function, _compile(function, forceinline=False, **_INNER))


def specialised(function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """A kernel for arguments of just these types, which spares each call the work of typing them."""
    return cast(Any, function).compile(tuple(numba.typeof(each) for each in arguments))


def bind(function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    return functools.partial(specialised(function, *arguments), *arguments)


class _PlainNames(dict[str, Any]):
    """A module's names, with each compiled function as plain Python."""

    def __init__(self, names: dict[str, Any]) -> None:
        super().__init__()
        self._names = names

    def __missing__(self, name: str) -> Any:
        value = self._names[name]
        return interpreted(value.py_func) if hasattr(value, "py_func") else value


def interpreted(function: Any) -> Callable[..., Any]:
    """A function that calls plain Python where it would call compiled code."""
    names = _PlainNames(function.__globals__)
    return FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)


#: numba knows a method by its name alone, whatever the tuple, so each goes by an alias of its own.
_aliases: dict[tuple[type, str], str] = {}


@templates.infer_getattr
class _Methods(templates.AttributeTemplate):
    key = types.BaseNamedTuple

    def generic_resolve(self, bundle: Any, name: str) -> Any:  # type: ignore[override]
        alias = _aliases.get((bundle.instance_class, name))
        return alias and self.context.resolve_getattr(bundle, alias)


def expose(bundle: type, name: str, method: Callable[..., Any], allocating: bool = False) -> None:
    """Let compiled code call a function as a method of a NamedTuple."""

    def look_up(*_: Any, **__: Any) -> Any:
        return method

    look_up.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    _aliases[bundle, name] = alias = f"{name}#{len(_aliases)}"
    options = {**_COMMON, "_nrt": allocating, "forceinline": not allocating}
    cast(Any, overload_method)(types.BaseNamedTuple, alias, strict=False, jit_options=options)(look_up)


def compiled_methods(bundle: Bundle) -> Bundle:
    """Let compiled code call the public methods of a NamedTuple."""
    for name, method in vars(bundle).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            expose(bundle, name, method)
    return bundle
