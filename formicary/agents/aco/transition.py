"""The transition rule that every constructive colony shares (thesis, Algorithm 3, lines 14-21)."""

from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import helper, signed, unsigned
from formicary.core.compiled.randomness import uniform
from formicary.envs.problem import NONE, Rules, Walk

LEAST_WEIGHT = 1e-30  #: keeps legal moves possible, and float32 arithmetic off its slow path
GREATEST_WEIGHT = 1e30
_BELOW_ONE = 0.9999999  #: so that rounding to float32 never puts a draw at the total


@helper
def power(base: float, exponent: float) -> float:
    # Tested by range: given `exponent == 1`, LLVM drops the branch and always calls pow.
    if abs(exponent - 1) < 1e-12:
        return base
    return base * base if abs(exponent - 2) < 1e-12 else base**exponent


@helper
def bounded(weight: float) -> float:
    """Also for a weight that is not a number."""
    return min(weight, GREATEST_WEIGHT) if weight > LEAST_WEIGHT else LEAST_WEIGHT


@helper
def _bits(weight: float) -> int:
    return signed(np.float32(weight).view(np.int32))


@helper
def _legal_weight(rules: Rules, walk: Walk, weights: Array, option: int) -> np.float32:
    allowed = walk.allowed[unsigned(rules.action(walk, option))]
    return weights[unsigned(rules.slot(walk, option))] * np.float32(allowed)


@helper
def draw(stream: Array, sums: Array, options: int) -> int:
    """An option in proportion to its weight, given their running sums in float32."""
    mark = np.float32(uniform(stream) * _BELOW_ONE) * sums[unsigned(options - 1)]
    passed = 0
    for option in range(options):
        passed += sums[option] <= mark
    return passed


@helper
def novelty(visits: float, fewest: float, beta: float) -> float:
    """The weight of a move for one who explores, given the fewest visits of any move from there."""
    return power(1 / (1 + visits - fewest), beta)


class Choice(NamedTuple):
    weights: Array
    q0: float
    stream: Array
    sums: Array  #: work space, for each option
    bounds: Array  #: as in `Trail`; by them the search for the greatest weight ends early


@helper
def choose_next(rules: Rules, walk: Walk, choice: Choice) -> int:
    """The option with the greatest weight with probability q0, else one drawn by weight.

    Returns -1 if no option is legal. The scans avoid branches, which no processor could predict.
    """
    weights, q0, stream, sums, bounds = choice
    options = rules.options(walk)
    if q0 > 0 and uniform(stream) < q0:
        # Positive floats order as their bits do, so one integer maximum also carries the option.
        best = 0
        for option in range(options):
            slot = unsigned(rules.slot(walk, option))
            # The bound is tested after four options and then every eight, since testing has its cost too.
            if option & 7 == 4 and len(bounds) and _bits(bounds[slot]) < best >> 32:
                break
            allowed = walk.allowed[unsigned(rules.action(walk, option))]
            best = max(best, ((_bits(weights[slot]) << 32) - option) & -signed(allowed))
        return -best & 0xFFFFFFFF if best else NONE
    total = np.float32(0)
    for option in range(options):
        total += _legal_weight(rules, walk, weights, option)
        sums[option] = total
    return NONE if total == 0 else draw(stream, sums, options)


@helper
def chance_of(rules: Rules, walk: Walk, weights: Array, q0: float, action: int) -> float:
    """That `choose_next` takes an action."""
    own, total, greatest, greedy = 0.0, 0.0, 0.0, False
    for option in range(rules.options(walk)):
        weight, leads_there = (
            float(_legal_weight(rules, walk, weights, option)),
            rules.action(walk, option) == action,
        )
        own, total = own + weight * leads_there, total + weight
        greatest, greedy = (weight, leads_there) if weight > greatest else (greatest, greedy)
    return q0 * greedy + (1 - q0) * own / total
