"""Runs as one HTML page that needs nothing else, or one run as a picture or an animation."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from formicary.core.checks import InputError, PathLike, at_most, one_of
from formicary.runners.recomputing import NotRepeatable
from formicary.runners.replay import Replay
from formicary.runners.views import moments, page
from formicary.runners.views.album import Album
from formicary.runners.views.layers import Moment
from formicary.runners.views.packing import Packer

MAX_RUNS = 100
_PAGE_BYTES = 12_000_000
_STILLS, _FRAMES = 12, 60


def html_of(replays: Sequence[Replay]) -> str:
    packer, names = Packer(), [replay.file.path.name for replay in replays]
    if len(set(names)) < len(names):
        names = [str(replay.file.path) for replay in replays]
    runs: list[dict[str, object]] = []
    for name, replay in zip(names, replays, strict=True):
        described = page.describe(replay, packer)
        album = Album(
            replay, packer, max(0, _PAGE_BYTES - packer.size) // (len(names) - len(runs)), len(names)
        )
        drawn = [(layer, title) for layer, title in described["layers"] if layer in album.pictures]
        runs.append(
            described
            | {"file": name, "layers": drawn, "pictures": album.pictures, "colonies": album.colonies}
        )
    comparison = page.compare(replays, names) if len(runs) > 1 else None
    return page.render(", ".join(names), {"runs": runs, "comparison": comparison, "store": packer.store})


def _write_animation(replay: Replay, target: Path) -> None:
    from PIL import Image

    from formicary.runners.views import figures

    last = Moment(replay, replay.iterations) if replay.checkpoints else None
    try:
        if last and last.moving:
            iterations = moments.iterations_to_animate(replay, _FRAMES) or [last.iteration]
            drawn = [
                figures.image(figures.panels([Moment(replay, each).picture("solution", last.leader)]))
                for each in iterations
            ]
        else:
            drawn = [
                figures.image(figures.state(replay, each))
                for each in moments.iterations_to_show(replay, _STILLS)
            ]
    except NotRepeatable:
        drawn = [figures.image(figures.state(replay, each)) for each in replay.checkpoints]
    first, *rest = (
        each.quantize(method=Image.Quantize.FASTOCTREE)
        for each in drawn or [figures.image(figures.state(replay))]
    )
    first.save(
        target, save_all=True, append_images=rest, duration=120 if last and last.moving else 700, loop=0
    )


def report(runs: PathLike | Sequence[PathLike], out: PathLike) -> Path:
    """Write ``.html`` for one run or several, or for one a ``.png`` of its end or a ``.gif``."""
    paths, target = [runs] if isinstance(runs, str | os.PathLike) else list(runs), Path(out)
    kind = one_of("the ending of a report's name", target.suffix.lower(), (".html", ".png", ".gif"))
    if not paths or (len(paths) > 1 and kind != ".html"):
        raise InputError(f"a {kind} report shows one run{' or more' * (kind == '.html')}, not {len(paths)}")
    at_most("runs in a report", len(paths), MAX_RUNS)
    with contextlib.ExitStack() as stack:
        replays = [stack.enter_context(Replay(path)) for path in paths]
        if kind == ".html":
            target.write_text(html_of(replays), "utf-8")
        elif kind == ".png":
            from formicary.runners.views import figures

            figures.image(figures.state(replays[0])).save(target)
        else:
            _write_animation(replays[0], target)
    return target
