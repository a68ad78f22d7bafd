"""What the viewer is told of runs, and the page that holds it."""

from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
import numpy as np

from formicary.core.checks import InputError
from formicary.core.options import as_flags
from formicary.envs import palette
from formicary.runners.config import SYNC_OPTIONS
from formicary.runners.replay import Replay
from formicary.runners.result import Result
from formicary.runners.views.album import MOST_COLONIES
from formicary.runners.views.layers import answer_scene, layers_of
from formicary.runners.views.packing import Packer

_MOST_POINTS = 1500
_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("formicary.runners.views", "viewer"), autoescape=True
)


def render(title: str, content: Mapping[str, Any] | None) -> str:
    """Without `content`, the page asks its server for it every half second."""
    from bokeh.resources import Resources

    library = Resources("inline", components=["bokeh", "bokeh-api"], log_level="warn").js_raw
    return _templates.get_template("page.html").render(title=title, content=content, library=library)


def _settings(replay: Replay) -> dict[str, str]:
    """For one colony, without those of syncs."""
    shown = {
        name: value
        for name, value in replay.settings.items()
        if replay.colonies > 1 or name not in SYNC_OPTIONS
    }
    return as_flags(shown)


def _chart(replay: Replay, packer: Packer) -> dict[str, Any]:
    """With a line for each of the leading colonies, and the best of all."""
    whole, problem = replay.file.history, replay.problem
    history = whole.rows(whole.sample(_MOST_POINTS))
    syncs = replay.syncs[:: 1 + len(replay.syncs) // _MOST_POINTS] if replay.colonies > 1 else np.zeros(0)
    answers = np.where(history.cost < problem.infeasible_cost, history.cost, np.nan)
    return {
        "iteration": packer.array(history.iteration),
        "seconds": packer.array(history.seconds),
        "best": packer.array(np.fmin.reduce(answers, axis=1)),
        "lines": [
            {
                "colony": colony,
                "name": f"colony {colony}",
                "colour": palette.colony_colour(colony),
                "costs": packer.array(answers[:, colony]),
            }
            for colony in sorted(whole.ranking()[:MOST_COLONIES])
        ],
        "syncs": packer.array(syncs),
        "label": problem.cost_label,
        "scale": problem.cost_scale,
        "optimum": problem.optimum and [problem.optimum_label, float(problem.optimum)],
    }


def result_of(replay: Replay) -> tuple[Result | None, str]:
    """With its headline, or else why there is none."""
    if not replay.file.has_best:
        return None, f"{replay.problem.name}: no checkpoint yet"
    try:
        result = replay.result
    except InputError as error:  # it has found no valid answer so far
        return None, str(error)
    return result, result.headline()


def describe(replay: Replay, packer: Packer) -> dict[str, Any]:
    """All but the pictures."""
    (result, headline), parent = result_of(replay), replay.parent
    scene = result and answer_scene(result, replay.terrain if replay.checkpoints else None)
    origin = f", branched from {parent['path']} at iteration {parent['iteration']:,}" if parent else ""
    moving = bool(scene and scene.movers)
    return {
        "id": replay.file.attrs["run"],
        "file": replay.file.path.name,
        "headline": headline,
        "effort": f"{replay.file.path.name}{f': {result.effort()}' if result else ''}{origin}",
        "settings": list(_settings(replay).items()),
        "colonies": list(range(replay.colonies)) if replay.colonies > 1 else [],
        # The leader among worlds changes too often for the eye.
        "colony": replay.file.history.ranking()[0] if moving and replay.checkpoints else None,
        "layers": list(layers_of(replay).items()),
        "chart": _chart(replay, packer),
        "tables": [
            [title, packer.table(table, exact=True)]
            for title, table in (scene.tables if scene else {}).items()
        ],
    }


def _columns(rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    titles = dict.fromkeys(title for row in rows for title in row)
    return [{"title": title, "cells": [row.get(title) for row in rows]} for title in titles]


def _figures(result: Result) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for key, value in result.score.items():
        if isinstance(value, float) and not np.isfinite(value):
            figures[key.replace("_", " ")] = str(value)
        elif key == "gap" and value is not None:
            figures["gap, %"] = round(value, 3)
        elif isinstance(value, int | float | str):
            figures[key.replace("_", " ")] = value
    return figures


def compare(replays: Sequence[Replay], names: Sequence[str]) -> dict[str, Any]:
    """Tables of the results and of the settings that differ, and which runs solve one problem."""
    runs, results = {"title": "run", "cells": list(names)}, [result_of(replay)[0] for replay in replays]
    efforts = [
        {"iterations": each.iterations, "seconds": round(each.seconds, 2), "stopped": each.stopped}
        if each
        else {}
        for each in results
    ]
    settings = _columns([_settings(replay) for replay in replays])
    problems: list[list[int]] = []
    for number, replay in enumerate(replays):
        alike = next((each for each in problems if replays[each[0]].problem.is_like(replay.problem)), None)
        if alike is None:
            problems.append(alike := [])
        alike.append(number)
    return {
        "results": [
            runs,
            *_columns([{"problem": replay.problem.name} for replay in replays]),
            *_columns([_figures(each) if each else {} for each in results]),
            *_columns(efforts),
        ],
        "settings": [runs, *(column for column in settings if len(set(column["cells"])) > 1)],
        "problems": [{"name": replays[each[0]].problem.name, "runs": each} for each in problems],
        "colours": list(map(palette.colony_colour, range(len(replays)))),
    }
