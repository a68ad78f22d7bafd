"""The manual's pictures. They need TSPLIB and CVRPLIB, and `curves` the results of benchmarks.quality."""

import runpy
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter
from PIL import Image

import formicary
from benchmarks.browser import chromium
from benchmarks.measuring import mean_gap, run_parts
from benchmarks.quality import HEADLINE, contenders
from formicary.envs.cvrp.routes import Routes
from formicary.envs.foraging.drawing import draw_world
from formicary.envs.palette import INK, PHEROMONE_AMBER, colony_colour
from formicary.runners.views import figures, layers, painters

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs/pictures"


def picture(figure):
    return figures.image(figure).quantize(200, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


def areas():
    """Three iterations: each part of the tour in the colour of the colony that works on it."""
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
                axes.set(title=f"Iteration {iteration}: {gap:.2f}% above the optimum", aspect="equal")
                axes.set_axis_off()
    picture(figure).save(FOLDER / "areas.png")


def routes():
    """The routes of four colonies' areas at two syncs, and the answer."""
    figure = Figure((11, 3.9), layout="constrained")
    *panels, last = figure.subplots(1, 3)
    with tempfile.TemporaryDirectory() as folder:
        settings = {"colonies": 4, "iterations": 30, "cooling": 30, "checkpoint_every": 1}
        result = formicary.solve("X-n613-k62", out=Path(folder, "run.h5"), **settings)
        problem, spots = result.problem, result.problem.stops.coordinates
        with formicary.Replay(result.out) as replay:
            for axes, iteration in zip(panels, (20, 21), strict=True):
                for colony in range(4):
                    area = replay.state("area", iteration, colony)
                    for route in Routes.of_walk(problem, replay.state("agreed", iteration)).as_lists():
                        if route[len(route) // 2] in area:
                            axes.plot(*spots[route].T, ".-", color=colony_colour(colony), lw=0.8, ms=2)
                axes.set_title(f"The areas of iteration {iteration}")
    for number, route in enumerate(result.routes):
        last.plot(*spots[route].T, ".-", color=colony_colour(number), lw=0.8, ms=2)
    last.set_title(f"{result.vehicles} routes, {result.gap:.2f}% above the best known")
    for axes in (*panels, last):
        axes.plot(*spots[problem.depot], "s", color=INK)
        axes.set_aspect("equal")
        axes.set_axis_off()
    picture(figure).save(FOLDER / "routes.png")


def schedule():
    result = formicary.solve("jobshop", colonies=1, iterations=40)
    figure = Figure((11, 3.8), layout="constrained")
    painters.draw(figure.subplots(), layers.answer(result))
    picture(figure).save(FOLDER / "schedule.png")


def trails():
    """The pheromone of one colony as its trails are crossed."""
    colony = formicary.make_colony("pr1002", "focused", ants=100, local_search="3opt")
    while (colony.round, colony.phase) != (3, "crossing"):
        colony.iterate()
    states = []
    while colony.phase == "crossing":
        states.append((colony.pheromone / len(colony.population.members), colony.population.lengths.mean()))
        colony.iterate()
    heads = colony.terrain.rules.candidates
    edges = colony.problem.coordinates[np.column_stack([np.indices(heads.shape)[0].ravel(), heads.ravel()])]
    figure = Figure((11, 2.9), layout="constrained")
    for axes, (shares, length) in zip(
        figure.subplots(1, 3), (states[0], states[len(states) // 2], states[-1]), strict=True
    ):
        used = np.argsort(shares)[np.count_nonzero(shares == 0) :]
        colours = np.where(shares[used] > 0.9, INK, PHEROMONE_AMBER)
        axes.add_collection(LineCollection(edges[used], colors=colours, lw=0.4 + 0.6 * shares[used]))
        axes.autoscale()
        gap = 100 * (length / colony.problem.optimum - 1)
        axes.set(title=f"Trails {gap:.1f}% above the optimum", aspect="equal")
        axes.set_axis_off()
    picture(figure).save(FOLDER / "trails.png")


def rooms():
    with tempfile.TemporaryDirectory() as folder:
        settings = {"colonies": 3, "ants": 3, "scouts": 0, "sync": "aoe-visits", "schedule": "once:25"}
        result = formicary.solve("rooms", iterations=26, out=Path(folder, "run.h5"), **settings)
        with formicary.Replay(result.out) as replay:
            picture(figures.state(replay, 25)).save(FOLDER / "rooms.png")


def viewer():
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        run = formicary.solve("meadow", colonies=4, out=Path(folder, "run.h5")).out
        page = browser.new_page(viewport={"width": 1000, "height": 860})
        page.goto(formicary.report(run, Path(folder, "run.html")).as_uri())
        page.select_option("#layer", "expertise")
        page.fill("#moment", "2")
        page.locator("#moment").blur()
        page.add_style_tag(content="#scene { height: 400px } .chart { height: 150px }")
        page.wait_for_timeout(1000)
        height = page.locator("#keys").bounding_box()["y"]
        page.screenshot(path=FOLDER / "viewer.png", clip={"x": 0, "y": 0, "width": 1000, "height": height})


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


def foraging():
    colony, frames = formicary.make_colony("foraging", "foragers", seed=3), []
    for _ in range(130):
        frames.append(Image.fromarray(draw_world(colony.problem, colony.world)))
        colony.iterate(4)
    # One palette for all frames, so that what stands still is stored once.
    colours = Image.fromarray(np.vstack(frames[::20])).quantize(48, Image.Quantize.MAXCOVERAGE, kmeans=5)
    first, *rest = (frame.quantize(palette=colours, dither=Image.Dither.NONE) for frame in frames)
    first.save(FOLDER / "foraging.gif", save_all=True, append_images=rest, duration=100, loop=0)

    colony, frames = formicary.make_colony("foraging", "foragers", task="bridge", seed=3), []
    for steps in (120, 480):
        colony.iterate(steps)
        frames.append(
            np.pad(draw_world(colony.problem, colony.world), ((0, 0), (8, 8), (0, 0)), constant_values=255)
        )
    Image.fromarray(np.hstack(frames)).quantize(128, dither=Image.Dither.NONE).save(
        FOLDER / "foraging-bridge.png"
    )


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
    run_parts(areas, routes, schedule, trails, rooms, viewer, environments, bridge, foraging, curves)
