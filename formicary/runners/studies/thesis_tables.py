"""The write-up of the thesis's experiments, with its published figures beside ours."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from formicary import data
from formicary.runners.studies.plan import Trial
from formicary.runners.studies.statistics import Groups, deviation
from formicary.runners.studies.tables import markdown
from formicary.runners.studies.thesis import (
    ALONE,
    COLONIES,
    DEFAULTS_ALONE,
    GRID,
    GRID_STEPS,
    LARGE,
    SCHEDULE_STEPS,
    SCHEDULED,
    SMALL,
    STEPS,
    run_for,
    tsp_configurations,
)
from formicary.runners.views import painters, pictures
from formicary.runners.views.figures import image
from formicary.sync.expertise import expert_slots


def _published() -> dict[tuple[str, str], dict[str, float]]:
    found: dict[tuple[str, str], dict[str, float]] = {}
    with (data.FOLDER / "thesis.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            found.setdefault((row["problem"], row["configuration"]), {})[row["figure"]] = float(row["value"])
    return found


def _draw_grid(folder: Path) -> str:
    """Figures 4.3 to 4.15, for the first seed."""
    figure = Figure((13, 2.35 * len(GRID)), layout="constrained")
    for panels, (label, options) in zip(figure.subplots(len(GRID), 4), GRID.items(), strict=True):
        run = run_for(Trial("rooms", label, 0, options), GRID_STEPS)
        colonies = list(run.colonies.values())
        scene = run.problem.scene(run.terrain, colonies[0].best)
        shown = {
            f"{label}: expertise": pictures.expertise(
                scene, np.array([expert_slots(colony.visits) for colony in colonies])
            ),
            "colony 0 before the sync": pictures.values(scene, "Pheromone", colonies[0].pheromone),
        }
        run.synchronise()
        shown["after it"] = pictures.values(scene, "Pheromone", colonies[0].pheromone)
        shown["its policy"] = pictures.solution(run.problem.scene(run.terrain, colonies[0].best))
        for axes, (title, picture) in zip(panels, shown.items(), strict=True):
            painters.draw(axes, picture, legend=False)
            axes.set_title(title, fontsize=10)
    image(figure).save(folder / "gridworld.png")
    return "![Expertise, pheromone and policy on rooms](gridworld.png)\n"


def sections(groups: Groups, folder: Path) -> dict[str, str]:
    published = _published()

    def lengths(name: str, label: str) -> dict[str, Any]:
        figures, printed = groups[name, label], published.get((name, label), {})
        costs, alone = figures["cost"], groups[name, DEFAULTS_ALONE if "defaults" in label else ALONE]
        # Colonies take turns on one core here, so this is the speed-up if each had its own.
        colonies = int(next(word for word in label.split() if word.isdecimal()))
        return {
            "problem": name,
            "configuration": label,
            "published mean": printed.get("mean"),
            "mean": costs.mean(),
            "deviation": deviation(costs),
            "best": costs.min(),
            "worst": costs.max(),
            "published seconds": printed.get("seconds"),
            "seconds": figures["seconds"].mean(),
            "speed-up, a core each": colonies * alone["seconds"].mean() / figures["seconds"].mean(),
        }

    def parzen(name: str, step: int) -> dict[str, Any]:
        row: dict[str, Any] = {"problem": name, "iterations": step}
        for figure, values in groups[name, f"Parzen {step}"].items():
            row[f"published {figure}"] = published[name, f"Parzen {step}"][figure]
            row[figure] = np.mean(values[~np.isnan(values)]) if not np.isnan(values).all() else None
        return row

    schedules = [
        f"{count} AOE {kind}:{step}"
        for count in COLONIES
        for kind in ("once", "every")
        for step in SCHEDULE_STEPS
    ]
    compared = [
        (name, label)
        for name in SMALL + LARGE
        for label in tsp_configurations(name)
        if "every" not in label and not label.endswith((":100", ":200"))
    ]
    policies = [
        {
            "configuration": label,
            **{each: groups["rooms", label][each].mean() for each in ("reach", "stretch", "cost")},
        }
        for label in GRID
    ]
    return {
        "The Parzen classifier (tables 4.2 to 4.7)": markdown(
            [parzen(name, step) for name in ("rooms", *SMALL) for step in STEPS]
        ),
        "The gridworld (section 4.3)": f"{markdown(policies)}\n{_draw_grid(folder)}",
        "One sync against many (tables 4.9 to 4.11)": markdown(
            [
                lengths(name, label) | {"published mean": published[name, label]["schedule mean"]}
                for name in SCHEDULED
                for label in schedules
            ]
        ),
        "One large colony, independent runs and AOE (tables 4.12 to 4.24)": markdown(
            [lengths(*each) for each in compared]
        ),
    }
