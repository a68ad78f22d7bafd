"""The window of ``render_mode="human"``."""

from typing import Any

from gymnasium.error import DependencyNotInstalled

from formicary.core.checks import Array


class Window:
    """Opens at the first picture. A copy has no window until it shows one."""

    def __init__(self, frames_per_second: int) -> None:
        self._frames_per_second = frames_per_second
        self._clock: Any = None

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return Window, (self._frames_per_second,)

    def show(self, picture: Array) -> None:
        try:
            import pygame
        except ImportError:
            raise DependencyNotInstalled(
                "render_mode='human' needs pygame: install the extra window"
            ) from None
        surface = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
        pygame.display.init()
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != surface.get_size():
            screen = pygame.display.set_mode(surface.get_size())
            pygame.display.set_caption("Formicary")
        screen.blit(surface, (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock = self._clock or pygame.time.Clock()
        self._clock.tick(self._frames_per_second)

    def close(self) -> None:
        if self._clock is not None:
            import pygame

            pygame.display.quit()
            self._clock = None
