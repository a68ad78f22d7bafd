"""The built-in ant. It has a little memory, and sees nothing but the observation that a learner gets.

It takes the five steps of collective transport: find a load, notice that it is too heavy, recruit, pull
together, and get out of a deadlock. The last follows Kube and Bonabeau's robots (2000), which first change
the angle of their push and then their place.
"""

from typing import Any, NamedTuple

from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed
from formicary.core.compiled.randomness import below, uniform
from formicary.envs.foraging import senses
from formicary.envs.foraging.senses import (
    Observation,
    at,
    level_at,
    main_direction,
    towards,
    towards_nearest,
    uphill,
)
from formicary.envs.foraging.world import (
    DROP,
    FOOD_PHEROMONE,
    HOME_PHEROMONE,
    MOVES,
    NO_PHEROMONE,
    OWN_NEST,
    STILL_FOOD,
    TAKE,
    records,
)
from formicary.envs.problem import NONE

SEARCHING, RETURNING, RECRUITING = range(3)
#: `numb` and `roaming` count the steps in which it will ignore trails, and everything. While it holds a
#: load, `waited` counts steps since that moved, and `stalled` those with the same `felt` pull. In a deadlock
#: it tries the `blocked` direction after each step to a `side`, and turns round after `span` such steps.
MIND = records(
    *("errand", "heading", "numb", "roaming"),
    *("carried", "waited", "felt", "stalled", "blocked", "side", "span", "sidesteps"),
)

_STRAY = 0.05  #: the chance in a step that it leaves its way
_GIVE_UP = 0.003  #: the chance in a step without any trail that it goes back to the nest
_YIELD = 0.85  #: the chance that it joins the pull which it feels
_STALL, _PATIENCE = 3, 60  # steps without progress before it changes its angle, and before it may let go
_FIRST_SPAN, _LONGEST_DETOUR = 2, 16


class Traits(NamedTuple):
    heed: float  #: the chance that it follows a trail; at 0 it lays none either
    recovery: bool  #: whether it tries to get out of deadlocks


@routine
def _follow(mind: Any, seen: Observation, kind: int, traits: Traits, stream: Array) -> int:
    """Up a trail. At its peak there is nothing to find, so the ant ignores trails for a while."""
    if mind["numb"] or uniform(stream) >= traits.heed:
        return NONE
    direction = uphill(seen, kind, mind["heading"])
    if direction == NONE and level_at(seen, kind, NONE) > 0:
        mind["numb"] = 2 + below(stream, _LONGEST_DETOUR)
    return direction


@routine
def _way_home(mind: Any, seen: Observation, traits: Traits, stream: Array) -> int:
    direction = towards_nearest(seen, OWN_NEST, uniform(stream))
    if direction == NONE:
        direction = _follow(mind, seen, senses.HOME_TRAIL, traits, stream)
    if direction == NONE:
        direction = towards(seen, seen.body[senses.HOME_DOWN], seen.body[senses.HOME_RIGHT], uniform(stream))
    return direction


@helper
def _search(mind: Any, seen: Observation, traits: Traits, stream: Array) -> int:
    if at(seen, STILL_FOOD, NONE):
        mind["carried"] = mind["waited"] = mind["stalled"] = mind["numb"] = 0
        mind["blocked"] = mind["felt"] = NONE
        return TAKE
    direction = towards_nearest(seen, STILL_FOOD, uniform(stream))
    if direction == NONE:
        direction = _follow(mind, seen, senses.FOOD_TRAIL, traits, stream)
    if direction == NONE and uniform(stream) < _GIVE_UP:
        mind["errand"] = RETURNING
    return direction


@helper
def _change_angle(mind: Any, felt: int, stream: Array) -> int:
    """All holders feel the same pull and the same moves, which keeps them in step without a leader."""
    if mind["blocked"] == NONE:
        mind["blocked"], mind["span"], mind["sidesteps"] = felt, _FIRST_SPAN, 0
        mind["side"] = (felt + 1 + 2 * below(stream, 2)) & 3
    if felt == mind["blocked"]:
        return signed(mind["side"])
    mind["side"] ^= 2
    return signed(mind["blocked"])


@helper
def _after_a_move(mind: Any, felt: int, home: int) -> int:
    """The direction to try again, or -1 if there is no deadlock."""
    mind["carried"], mind["waited"], mind["stalled"] = True, 0, 0
    if mind["blocked"] == NONE or (felt ^ mind["blocked"]) & 1 == 0 or home == mind["blocked"] ^ 2:
        mind["blocked"] = NONE
    else:
        mind["side"], mind["sidesteps"] = felt, mind["sidesteps"] + 1
        if mind["sidesteps"] >= mind["span"]:
            mind["side"], mind["span"], mind["sidesteps"] = felt ^ 2, min(2 * mind["span"], 2**20), 0
    return signed(mind["blocked"])


@helper
def _gives_up(mind: Any, traits: Traits, stream: Array) -> bool:
    """A load that never moved is too heavy. One that did is jammed, and may yield from another place."""
    mind["waited"] = min(mind["waited"] + 1, _PATIENCE)
    if mind["waited"] < _PATIENCE or (mind["carried"] and not traits.recovery) or below(stream, _PATIENCE):
        return False
    mind["errand"], mind["roaming"] = (SEARCHING, 3) if mind["carried"] else (RECRUITING, 0)
    return True


@helper
def _while_it_stands(mind: Any, felt: int, traits: Traits, stream: Array) -> int:
    """Join the common pull. Once that has failed, hold out for another angle until the rest come round."""
    mind["stalled"] = min(mind["stalled"] + 1, _STALL + 1) if felt == mind["felt"] else 1
    if felt == NONE:
        return below(stream, 4) if uniform(stream) < 0.5 else NONE
    if traits.recovery and mind["stalled"] >= _STALL:
        return _change_angle(mind, felt, stream) if mind["stalled"] == _STALL else signed(mind["heading"])
    return felt if uniform(stream) < _YIELD else NONE


@routine
def _carry(mind: Any, seen: Observation, traits: Traits, stream: Array) -> int:
    body, home = seen.body, _way_home(mind, seen, traits, stream)
    felt = main_direction(body[senses.PULL_DOWN], body[senses.PULL_RIGHT])
    if home == NONE:  # into the wall, along which a change of angle will lead
        home = main_direction(body[senses.HOME_DOWN], body[senses.HOME_RIGHT])
    if body[senses.MOVED]:
        direction = _after_a_move(mind, felt, home)
    elif _gives_up(mind, traits, stream):
        return DROP
    else:
        direction = _while_it_stands(mind, felt, traits, stream)
    mind["felt"] = felt
    return home if direction == NONE else direction


@routine
def decide(mind: Any, seen: Observation, traits: Traits, stream: Array) -> int:
    """The ant's action."""
    mind["numb"], move = max(mind["numb"] - 1, 0), NONE
    if at(seen, OWN_NEST, NONE):
        mind["errand"] = SEARCHING
    if seen.body[senses.HOLDING]:
        move = _carry(mind, seen, traits, stream)
    elif mind["roaming"]:
        mind["roaming"] -= 1
    elif uniform(stream) >= _STRAY:
        if mind["errand"] == SEARCHING:
            move = _search(mind, seen, traits, stream)
        else:
            move = _way_home(mind, seen, traits, stream)
            mind["roaming"] = below(stream, _LONGEST_DETOUR) if move == NONE else 0
    if move == NONE:
        move = senses.wander(seen, mind["heading"], stream)
    if move < 4:
        mind["heading"] = move
    with_news = seen.body[senses.HOLDING] or mind["errand"] == RECRUITING
    kind = FOOD_PHEROMONE if with_news else HOME_PHEROMONE if mind["errand"] == SEARCHING else NO_PHEROMONE
    return move + MOVES * kind * (traits.heed > 0)
