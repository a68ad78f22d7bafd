"""How large a focused colony's rounds are, and how many iterations their parts take."""

import dataclasses
import math

_FIRST_MEMBERS = 8  #: of all colonies together
_MOST_MEMBERS = 1024
_GROWTH = math.sqrt(2)
_MOST_MEMBER_CITIES = 4_000_000  #: in the population of one colony, which bounds its memory
_MOST_MIGRANTS = 16

# What takes as long as one kick, so that iterations of every kind cost about the same.
_CITIES_BUILT_PER_ANT = 5
_CROSSOVERS_PER_ANT = 0.6
_FEWEST_CROSSOVERS = 100  #: enough to tell whether a population has settled

# Kicks for each city; after a round, for each city and member.
_FIRST_KICKS = 0.3
_LATER_KICKS = 0.02
_KICKS_WHEN_FULL = 0.4


@dataclasses.dataclass(frozen=True)
class Rounds:
    """The plan for one of some `colonies`. Round 0 has only kicks."""

    cities: int
    colonies: int
    ants: int

    @property
    def _room(self) -> int:
        return _MOST_MEMBER_CITIES // self.cities

    @property
    def has_population(self) -> bool:
        """Whether enough fit in memory to be worth crossing. If not, round 0 never ends."""
        return self._room >= 2 and self._room * self.colonies >= _FIRST_MEMBERS

    def members(self, number: int) -> int:
        grown = max(2, _FIRST_MEMBERS / self.colonies) * _GROWTH ** min(number - 1, 100)
        return min(round(grown), self._room, max(2, _MOST_MEMBERS // self.colonies))

    def is_full(self, number: int) -> bool:
        """Whether the next round will be no larger."""
        return number > 0 and self.members(number + 1) == self.members(number)

    def kick_iterations(self, number: int) -> int:
        if not number:
            return math.ceil(_FIRST_KICKS * self.cities / (self.ants * self.colonies))
        share = _KICKS_WHEN_FULL if self.is_full(number) else _LATER_KICKS
        return math.ceil(share * self.members(number) * self.cities / self.ants)

    @property
    def cities_built(self) -> int:
        return _CITIES_BUILT_PER_ANT * self.ants

    @property
    def crossovers(self) -> int:
        return max(_FEWEST_CROSSOVERS, round(_CROSSOVERS_PER_ANT * self.ants))

    @property
    def migrants(self) -> int:
        return min(_MOST_MIGRANTS, self._room)

    @property
    def sent(self) -> int:
        return math.ceil(self.migrants / max(1, self.colonies - 1))
