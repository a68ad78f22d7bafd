"""A strategy, a topology and a schedule, put together."""

import dataclasses
from typing import Any

import numpy as np

from formicary.agents.learner import ABILITIES, can
from formicary.core import registry
from formicary.core.checks import Array, InputError
from formicary.sync import areas, exchanges, recent, schedules, topologies  # noqa: F401  (they register parts)
from formicary.sync.protocols import Progress


@dataclasses.dataclass(frozen=True)
class Sharing:
    """Each part may be given as an object, by name, or as `describe` gave it."""

    strategy: Any
    topology: Any
    schedule: Any

    def __post_init__(self) -> None:
        for role, part in list(vars(self).items()):
            object.__setattr__(self, role, registry.make(role, part))

    def describe(self) -> dict[str, Any]:
        return {role: registry.describe(part) for role, part in vars(self).items()}

    @property
    def draws_areas(self) -> bool:
        return bool(getattr(self.strategy, "draws_areas", False))

    @property
    def independent(self) -> bool:
        return isinstance(self.strategy, exchanges.Independent)

    def _silent(self, progress: Progress) -> bool:
        return self.independent or len(progress.costs) == 1

    def insist_on_abilities(self, learner: Any) -> None:
        for part in (self.strategy, self.schedule) * (not self.independent):
            for ability in getattr(part, "needs", ()):
                if not can(learner, ability):
                    raise InputError(
                        f"{registry.label(part)} needs learners with {ability} "
                        f"({', '.join(ABILITIES[ability])}), which a {type(learner).__name__} lacks"
                    )

    def sense(self, colony: Any) -> Any:
        return self.schedule.sense(colony) if hasattr(self.schedule, "sense") else None

    def due(self, progress: Progress) -> Array:
        """For each colony, whether it merges after this iteration."""
        due = progress.iteration > 0 and not self._silent(progress) and self.schedule.due(progress)
        return np.zeros(len(progress.costs), bool) | np.asarray(due, bool)

    def horizon(self, progress: Progress) -> int:
        if hasattr(self.schedule, "sense"):
            return 1
        if self._silent(progress):
            return schedules.NEVER
        return self.schedule.horizon(progress) if hasattr(self.schedule, "horizon") else 1

    def sources(self, colonies: int, generator: np.random.Generator) -> list[list[int]] | None:
        """For each colony, the others that it hears, in order; None if each hears all."""
        if type(self.topology) in (topologies.Full, topologies.Master):
            return None  # the lists would grow with the square of the colonies
        listed = self.topology.sources(colonies, generator)
        heard = [sorted(set(map(int, others)) - {colony}) for colony, others in enumerate(listed)]
        if len(heard) != colonies or any(
            others and not 0 <= others[0] <= others[-1] < colonies for others in heard
        ):
            raise InputError(
                f"a topology must list, for each of {colonies} colonies, numbers below {colonies}"
            )
        return None if all(len(others) == colonies - 1 for others in heard) else heard
