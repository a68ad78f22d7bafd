"""A run as one HTML page that needs nothing else, as a picture, or as an animation."""

import base64
import contextlib
import io
import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from formicary.core.checks import InputError, PathLike, one_of
from formicary.runners.replay import NotRepeatable, Replay
from formicary.runners.views import figures
from formicary.runners.views.moments import iterations_to_show

_DOTS_PER_INCH = 110
_MOST_STOPS_LISTED = 200
_templates = jinja2.Environment(loader=jinja2.PackageLoader("formicary.runners.views", "."), autoescape=True)


def picture(figure: Figure) -> Image.Image:
    figure.set_dpi(_DOTS_PER_INCH)
    canvas = FigureCanvasAgg(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page lists such names as text too
        canvas.draw()
    image = Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba())).convert("RGB")
    return image.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


def embedded(figure: Figure) -> str:
    image = io.BytesIO()
    picture(figure).save(image, "png", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(image.getbuffer()).decode()


def frame(replay: Replay, iteration: int) -> dict[str, Any]:
    return {"iteration": iteration, "picture": embedded(figures.state(replay, iteration))}


def _of_iterations(replay: Replay, draw: Callable[[int], Any]) -> list[Any]:
    try:
        return [draw(iteration) for iteration in iterations_to_show(replay)]
    except NotRepeatable:
        return [draw(iteration) for iteration in replay.checkpoints]


def frames(replay: Replay) -> list[dict[str, Any]]:
    return _of_iterations(replay, lambda iteration: frame(replay, iteration))


def section(replay: Replay, pictures: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """What the page says of one run."""
    facts = {
        "file": replay.file.path.name,
        "settings": replay.settings,
        "parent": replay.parent,
        "frames": pictures,
    }
    if not replay.file.has_best:
        return {**facts, "headline": f"{replay.problem.name}: waiting for the first checkpoint"}
    result = replay.result
    return {
        **facts,
        "headline": result.headline(),
        "work": result.effort(),
        "listing": result.listing(_MOST_STOPS_LISTED),
        "convergence": embedded(figures.convergence(replay)),
    }


def render(
    sections: Sequence[dict[str, Any]], comparisons: Sequence[str] = (), version: str | None = None
) -> str:
    """With a `version`, the page asks its server for a newer one every second."""
    return _templates.get_template("page.html").render(
        runs=sections, comparisons=comparisons, version=version
    )


def report(runs: PathLike | Sequence[PathLike], out: PathLike) -> Path:
    """Write ``.html`` for one run or several, or for one a ``.png`` of its end or a ``.gif``."""
    paths, target = [runs] if isinstance(runs, str | os.PathLike) else list(runs), Path(out)
    kind = one_of("the ending of a report's name", target.suffix.lower(), (".html", ".png", ".gif"))
    if not paths or (len(paths) > 1 and kind != ".html"):
        raise InputError(f"a {kind} report shows one run{' or more' * (kind == '.html')}, not {len(paths)}")
    with contextlib.ExitStack() as stack:
        replays = [stack.enter_context(Replay(path)) for path in paths]
        first = replays[0]
        if kind == ".html":
            sections = [section(replay, frames(replay)) for replay in replays]
            names = [replay.file.path.name for replay in replays]
            named = dict(
                zip(names if len(set(names)) == len(names) else map(str, paths), replays, strict=True)
            )
            comparisons = [
                embedded(figures.convergence(named, by)) for by in ("iteration", "seconds") if len(named) > 1
            ]
            target.write_text(render(sections, comparisons), "utf-8")
        elif kind == ".png":
            picture(figures.state(first)).save(target)
        else:
            shown = _of_iterations(first, lambda iteration: picture(figures.state(first, iteration)))
            opening, *rest = shown or [picture(figures.state(first))]
            opening.save(target, save_all=True, append_images=rest, duration=700, loop=0)
    return target
