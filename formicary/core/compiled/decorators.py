"""The three kinds of compiled function. numba's private options appear only in this folder."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, cast

import numba
from numba import types
from numba.core.registry import CPUDispatcher
from numba.core.typing import templates
from numba.extending import overload_method

from formicary.core.compiled.cache import KernelCache
from formicary.core.compiled.pipeline import Pipeline
from formicary.core.registry import built_in

# Without `_nrt=False`, each bundle of arrays passed to a helper costs 50 ns in reference counts.
_COMMON: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _pipeline_for(function: Callable[..., Any]) -> dict[str, Any]:
    """A user's code may print or use Python objects, and so needs numba's own."""
    return {"pipeline_class": Pipeline} if built_in(function) else {}


def _compile[Function: Callable[..., Any]](function: Function, **options: Any) -> Any:
    dispatcher = numba.njit(**options, **_pipeline_for(function))(function)
    resolve = dispatcher.get_call_template

    def resolve_widened(args: Any, keywords: Any) -> Any:
        # One compilation serves callers that pass int32, int64 or a literal.
        plain = [types.unliteral(kind) for kind in args]
        wide = [types.int64 if kind in (types.int32, types.uint32) else kind for kind in plain]
        return resolve(tuple(wide), keywords)

    dispatcher.get_call_template = resolve_widened
    return dispatcher


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It is cached, frees the GIL and cannot allocate."""
    dispatcher = _compile(function, nogil=True, **_COMMON)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


class _Inner(CPUDispatcher):
    """Its machine code has no entry for Python, which runs the plain function instead."""

    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)


def _inner[Function: Callable[..., Any]](function: Function, inlined: bool) -> Function:
    dispatcher = _compile(function, forceinline=inlined, no_cpython_wrapper=True, **_COMMON)
    dispatcher.__class__ = _Inner
    return cast(Function, dispatcher)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small function for compiled code, inlined into its callers."""
    return _inner(function, inlined=True)


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a larger function for compiled code."""
    return _inner(function, inlined=False)


def specialised(function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """A kernel for arguments of just these types, which spares each call the work of typing them."""
    return cast(Any, function).compile(tuple(numba.typeof(each) for each in arguments))


def bind(function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    return functools.partial(specialised(function, *arguments), *arguments)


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
    options = {**_COMMON, "_nrt": allocating, "forceinline": not allocating, **_pipeline_for(method)}
    cast(Any, overload_method)(types.BaseNamedTuple, alias, strict=False, jit_options=options)(look_up)


def compiled_methods[Bundle: type](bundle: Bundle) -> Bundle:
    """Let compiled code call the public methods of a NamedTuple."""
    for name, method in vars(bundle).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            expose(bundle, name, method)
    return bundle
