"""Imports that wait until they are needed, and are then no part of a run's time."""

import importlib
import sys
from typing import Any


def imported(module: str) -> Any:
    if module in sys.modules:
        return importlib.import_module(module)
    from formicary.core.compiled.clock import clock_stopped

    with clock_stopped():
        return importlib.import_module(module)
