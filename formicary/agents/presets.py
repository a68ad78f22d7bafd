"""The thesis's settings (table 4.1), which each family that has them registers here."""

import functools
from typing import Any

from formicary.core.checks import InputError
from formicary.envs.problem import Problem

SHARING = {"sync": "aoe", "topology": "master", "schedule": "once:30"}
ALGORITHM, ITERATIONS = "acs", 1000


@functools.singledispatch
def thesis_settings(problem: Problem) -> dict[str, Any]:
    """Those of one large colony of acs, whose ants a run divides among its colonies."""
    raise InputError(f"the thesis has no settings for a {type(problem).__name__}")
