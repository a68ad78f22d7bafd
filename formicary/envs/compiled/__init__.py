"""The ground that every kernel stands on: compiling, caching and random numbers."""

from formicary.envs.compiled.decorators import (
    bind,
    compiled_methods,
    helper,
    kernel,
    routine,
)
from formicary.envs.compiled.indices import signed, unsigned, unsigned32

__all__ = ["bind", "compiled_methods", "helper", "kernel", "routine", "signed", "unsigned", "unsigned32"]
