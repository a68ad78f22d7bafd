"""The transition rule that every constructive colony shares (thesis, Algorithm 3, lines 14-21)."""

import numpy as np

from formicary.envs.basics import Array
from formicary.envs.compiled import helper, signed, unsigned
from formicary.envs.compiled.randomness import uniform
from formicary.envs.problem import NONE, Rules, Walk

LEAST_WEIGHT = 1e-30  #: keeps legal moves possible, and float32 arithmetic off its slow path
GREATEST_WEIGHT = 1e30


@helper
def power(base: float, exponent: float) -> float:
    # Tested by range: given `exponent == 1`, LLVM drops the branch and always calls pow.
    if abs(exponent - 1) < 1e-12:
        return base
    return base * base if abs(exponent - 2) < 1e-12 else base**exponent


@helper
def _bits(weight: float) -> int:
    return signed(np.float32(weight).view(np.int32))


@helper
def _legal_weight(rules: Rules, walk: Walk, weights: Array, option: int) -> np.float32:
    allowed = walk.allowed[unsigned(rules.action(walk, option))]
    return weights[unsigned(rules.slot(walk, option))] * np.float32(allowed)


@helper
def choose_next(
    rules: Rules,
    walk: Walk,
    weights: Array,
    q0: float,
    stream: Array,
    sums: Array,
    appeal: Array,
    ceiling: float,
) -> int:
    """The option with the greatest weight with probability `q0`, else one drawn by weight.

    Returns -1 if no option is legal. The scans avoid branches, which no processor could predict.
    If the options come in order of falling `appeal`, and no weight exceeds `ceiling` times its
    appeal, the search for the greatest ends early; an infinite ceiling turns that off.
    """
    options = rules.options(walk)
    if q0 > 0 and uniform(stream) < q0:
        # Positive floats order as their bits do, so one integer maximum also carries the option.
        best = 0
        for option in range(options):
            slot = unsigned(rules.slot(walk, option))
            if option & 7 == 4 and ceiling < np.inf and _bits(ceiling * appeal[slot]) < best >> 32:
                break
            allowed = walk.allowed[unsigned(rules.action(walk, option))]
            best = max(best, ((_bits(weights[slot]) << 32) - option) & -signed(allowed))
        return -best & 0xFFFFFFFF if best else NONE
    total = np.float32(0)
    for option in range(options):
        total += _legal_weight(rules, walk, weights, option)
        sums[option] = total
    if total == 0:
        return NONE
    mark = np.float32(uniform(stream) * 0.9999999) * total
    passed = 0
    for option in range(options):
        passed += sums[option] <= mark
    return passed
