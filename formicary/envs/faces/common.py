"""What every face offers beside its library's interface."""

from typing import Any

from formicary.envs.faces.arena import FRAMES_PER_SECOND, Arena
from formicary.envs.problem import Problem


class Face:
    arena: Arena
    closed = False

    def _take(self, arena: Arena, **metadata: Any) -> None:
        self.arena, self.render_mode = arena, arena.render_mode
        self.metadata = {"render_modes": arena.task.render_modes, "render_fps": FRAMES_PER_SECOND, **metadata}

    @property
    def problem(self) -> Problem:
        """The problem of the present episode (in a vector env, of the first)."""
        return self.arena.task.problem_of(0)

    def transitions(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        """A gridworld's table of dynamics, in the form of FrozenLake's ``P``."""
        return self.arena.task.transitions()

    def show_pheromone(self, colony: Any) -> None:
        """Draw this colony's pheromone in every picture from now on; None ends that."""
        self.arena.show_pheromone(colony)

    def close(self, **_: Any) -> None:
        if hasattr(self, "arena"):  # Gymnasium 1.2 also closes an env whose options were refused
            self.arena.window.close()
        self.closed = True


class WithUnlisted(dict[str, Any]):
    """A dict with further keys that can be looked up, but that iterating leaves out."""

    __slots__ = ("unlisted",)
    unlisted: dict[str, Any]

    def __missing__(self, key: str) -> Any:
        return self.unlisted[key]

    def get(self, key: str, default: Any = None) -> Any:
        return super().get(key, self.unlisted.get(key, default))

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or key in self.unlisted
