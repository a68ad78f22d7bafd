"""The manual's pictures. They need TSPLIB, and `curves` the results of benchmarks.quality."""

import runpy
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter
from PIL import Image

import formicary
from benchmarks.measuring import mean_gap, run_parts
from benchmarks.quality import HEADLINE, contenders
from formicary.envs.palette import colony_colour
from formicary.runners.views import figures
from formicary.runners.views.report import picture

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs/pictures"


def areas():
    """Three rounds: each part of the tour in the colour of the colony that works on it."""
    figure = Figure((11, 4.6), layout="constrained")
    with tempfile.TemporaryDirectory() as folder:
        result = formicary.solve("fnl4461", colonies=6, iterations=30, out=Path(folder, "run.h5"))
        with formicary.Replay(result.out) as replay:
            for axes, iteration in zip(figure.subplots(1, 3), (1, 2, 30), strict=True):
                tour = replay.best(iteration, synced=True)
                spots = replay.problem.coordinates[np.append(tour, tour[0])]
                for colony in range(6):
                    own = np.isin(tour, replay.state("area", iteration, colony))
                    drawn = np.append(own, False) | np.append(False, own)
                    axes.plot(*np.where(drawn[:, None], spots, np.nan).T, color=colony_colour(colony), lw=0.8)
                gap = replay.problem.describe(tour)["gap"]
                axes.set(title=f"Round {iteration}: {gap:.2f}% above the optimum", aspect="equal")
                axes.set_axis_off()
    picture(figure).save(FOLDER / "areas.png")


def rooms():
    with tempfile.TemporaryDirectory() as folder:
        settings = {"colonies": 3, "ants": 3, "scouts": 0, "sync": "aoe-visits", "schedule": "once:25"}
        result = formicary.solve("rooms", iterations=25, out=Path(folder, "run.h5"), **settings)
        with formicary.Replay(result.out) as replay:
            picture(figures.state(replay)).save(FOLDER / "rooms.png")


def environments():
    frames = []
    for name, problem, steps in (("TSP", "garden", 30), ("Gridworld", "rooms", 2)):
        env = gymnasium.make(f"formicary/{name}-v0", problem=problem, render_mode="rgb_array")
        colony = formicary.make_colony(problem)
        colony.iterate(100)
        env.show_pheromone(colony)
        observation, info = env.reset(seed=1)
        for _ in range(steps):
            observation, *outcome, info = env.step(colony.act(observation, info))
            colony.learn(*outcome)
        margin = 512 - len(frame := env.render())
        frames.append(
            np.pad(frame, ((margin // 2, margin - margin // 2), (10, 10), (0, 0)), constant_values=255)
        )
    Image.fromarray(np.hstack(frames)).save(FOLDER / "environments.png")


def bridge():
    sys.argv[1:] = [str(FOLDER / "double-bridge.png")]
    runpy.run_path(str(ROOT / "examples/double_bridge.py"))


def curves():
    figure = Figure((11, 3.3), layout="constrained")
    panels, order = figure.subplots(1, 4, sharey=True), ["Formicary", "FACO", "ACOTSP", "LKH"]
    for axes, name in zip(panels, HEADLINE, strict=True):
        for program, runs in contenders(name).items():
            times = np.geomspace(0.1, 30 if program == "FACO" else 10, 80)
            gaps = [mean_gap(name, runs, seconds) for seconds in times]
            axes.plot(times, gaps, color=colony_colour(order.index(program)), label=program)
        axes.set(title=name, xscale="log", xlabel="seconds")
        axes.set_yscale("symlog", linthresh=0.01, linscale=0.3)
        axes.set_ylim(-0.001, 10)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("percent above the optimum")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    picture(figure).save(FOLDER / "gap-against-time.png")


if __name__ == "__main__":
    run_parts(areas, rooms, environments, bridge, curves)
