"""The ground that every kernel stands on: compiling, caching and random numbers."""

from formicary.envs.compiled.decorators import (
    allocating_kernel,
    bind,
    compiled_methods,
    helper,
    kernel,
    routine,
)

__all__ = ["allocating_kernel", "bind", "compiled_methods", "helper", "kernel", "routine"]
