"""The ground that every kernel stands on: compiling, caching and random numbers."""

from formicary.core.compiled.decorators import bind, compiled_methods, helper, kernel, routine, specialised
from formicary.core.compiled.indices import signed, unsigned, unsigned32

__all__ = [
    "bind",
    "compiled_methods",
    "helper",
    "kernel",
    "routine",
    "signed",
    "specialised",
    "unsigned",
    "unsigned32",
]
