"""The size and time of a large report, what watching costs, and the order of questions to Replay."""

import contextlib
import itertools
import os
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

import formicary
from benchmarks.browser import chromium
from benchmarks.inputs import cities, file_of, fresh
from benchmarks.measuring import command, run_parts, table
from formicary.runners.store.writer import Writer

_PAIRS = 5
OPTIONS = {"meadow": {"algorithm": "acs"}}  # at an even pace, and saving every second
_NOTE_TIMES = """globalThis.shown = {};
    const note = () => shown[iteration.textContent] ??= Date.now() / 1000;
    new MutationObserver(note).observe(iteration, { childList: true })"""


def reports():
    def row(size, colonies, seconds):
        run = formicary.solve(cities(size), colonies=colonies, seconds=seconds, out=fresh()).out
        timings = []
        for _ in range(3):
            began = time.perf_counter()
            subprocess.run(command("report", run, "--out=a.html"), check=True, capture_output=True)
            timings.append(time.perf_counter() - began)
        with chromium() as browser:
            page, began = browser.new_page(), time.perf_counter()
            page.goto(Path("a.html").resolve().as_uri())
            page.wait_for_selector("#title:not(:empty)", timeout=200_000)
            page.locator("#scene").screenshot()
            opening = time.perf_counter() - began
        return (
            f"{size:,}",
            colonies,
            seconds,
            np.median(timings),
            Path("a.html").stat().st_size / 1e6,
            opening,
        )

    titles = ["Cities", "Colonies", "Seconds of the run", "Seconds to write", "MB", "Seconds to open"]
    table(
        "Reports by the command line",
        titles,
        itertools.starmap(row, [(1000, 4, 3), (100_000, 2, 30), (100_000, 8, 10)]),
    )


def _run(problem, seconds, browser=None):
    """The solutions made; and if it is watched, the seconds from each checkpoint's save to its picture."""
    out, saves, save = fresh(), {}, Writer.save

    def noting(writer, history, checkpoint, *others):
        save(writer, history, checkpoint, *others)
        saves[f"{checkpoint.progress.iteration:,}"] = time.time()

    with contextlib.ExitStack() as stack:
        if browser:  # the server and the page are up before the run, so that their start does not count
            formicary.solve("garden", iterations=1, out=out)
            server = stack.enter_context(
                subprocess.Popen(command("watch", out), stderr=subprocess.PIPE, text=True)
            )
            stack.callback(server.terminate)
            page = stack.enter_context(browser.new_page())
            page.goto(server.stderr.readline().split()[3])
            page.wait_for_selector("#title:not(:empty)")
            page.evaluate(_NOTE_TIMES)
            os.remove(out)
            time.sleep(1)
        with mock.patch.object(Writer, "save", noting):
            solutions = formicary.solve(
                problem, colonies=2, seconds=seconds, out=out, **OPTIONS.get(problem, {})
            ).solutions
        if not browser:
            return solutions, []
        time.sleep(3)
        shown = page.evaluate("globalThis.shown")
    return solutions, [shown.get(iteration, np.inf) - saved for iteration, saved in saves.items()]


def watching():
    def row(browser, problem, seconds):
        _run(problem, 1)
        alone, watched = zip(
            *((_run(problem, seconds), _run(problem, seconds, browser)) for _ in range(_PAIRS)), strict=True
        )
        losses = [100 * (1 - own / other) for (own, _), (other, _) in zip(watched, alone, strict=True)]
        delays = np.concatenate([own for _, own in watched])
        spread = f"{np.median(losses):.1f}% ({min(losses):.0f} to {max(losses):.0f})"
        return formicary.load(problem).name, len(delays), np.median(delays), delays.max(), spread

    titles = ["Problem", "Checkpoints", "Median delay", "Longest", "Fewer solutions"]
    with chromium() as browser:
        cases = [("meadow", 10), (file_of("tsp", 20_000), 15)]
        table("Watching in Chromium a run on both cores", titles, (row(browser, *case) for case in cases))


def orders():
    run = formicary.solve(
        "meadow", algorithm="acs", colonies=4, sync="aoe", iterations=400, checkpoint_every=400, out=fresh()
    )
    questions = list(itertools.product(range(5, 400, 5), range(4)))
    listed = {
        "by iteration": questions,
        "by colony": sorted(questions, key=lambda each: each[::-1]),
        "backwards": questions[::-1],
        "at random": np.random.default_rng(0).permutation(questions).tolist(),
    }

    def row(name):
        with formicary.Replay(run.out) as replay:
            began = time.perf_counter()
            for question in listed[name]:
                replay.pheromone(*question)
            return name, time.perf_counter() - began

    table(
        "The pheromone of 4 colonies at 79 iterations that are not stored",
        ["Order", "Seconds"],
        map(row, listed),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        run_parts(reports, watching, orders)
