"""The size and time of a large report, what watching costs, and the order of questions to Replay."""

import contextlib
import functools
import itertools
import json
import os
import subprocess
import tempfile
import threading
import time
import urllib.parse
import urllib.request
from pathlib import Path
from unittest import mock

import numpy as np

import formicary
from benchmarks.browser import chromium
from benchmarks.inputs import cities, fresh
from benchmarks.measuring import command, run_parts, table
from formicary.runners.store.writer import Writer

_ROUNDS = 6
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


@contextlib.contextmanager
def _in_chromium(browser, url):
    """Yields when each iteration was shown, once it is left."""
    shown = {}
    with browser.new_page() as page:
        page.goto(url)
        page.wait_for_selector("#title:not(:empty)")
        page.evaluate(_NOTE_TIMES)
        yield shown
        shown |= page.evaluate("globalThis.shown")


@contextlib.contextmanager
def _from_elsewhere(url):
    """The same requests with no drawing, as from a browser on another machine."""
    shown, done = {}, threading.Event()

    def ask(path, **query):
        with urllib.request.urlopen(f"{url}{path}?{urllib.parse.urlencode(query)}") as answer:
            return json.load(answer)

    def follow(have=""):
        while not done.wait(0.5):
            if "run" in (status := ask("status", have=have)):
                have = status["version"]
                for iteration in status["run"]["moments"]["solution"][-1:]:
                    ask("picture", layer="solution", iteration=iteration)
                    shown.setdefault(f"{iteration:,}", time.time())

    (thread := threading.Thread(target=follow)).start()
    yield shown
    done.set()
    thread.join()


def _run(problem, options, reader=None):
    """The solutions and the cores that it got; and the seconds from each checkpoint's save to its picture."""
    out, saves, shown, save = fresh(), {}, {}, Writer.save

    def noting(writer, history, checkpoint, *others):
        save(writer, history, checkpoint, *others)
        saves[f"{checkpoint.progress.iteration:,}"] = time.time()

    with contextlib.ExitStack() as stack:
        if reader:  # the server and the page are up before the run, so that their start does not count
            formicary.solve("garden", iterations=1, out=out)
            server = stack.enter_context(
                subprocess.Popen(command("watch", out), stderr=subprocess.PIPE, text=True)
            )
            stack.callback(server.terminate)
            shown = stack.enter_context(reader(server.stderr.readline().split()[3]))
            time.sleep(1)
            os.remove(out)
            stack.callback(time.sleep, 2.5)
        with mock.patch.object(Writer, "save", noting):
            began, used = time.perf_counter(), time.process_time()
            solutions = formicary.solve(problem, colonies=2, out=out, **options).solutions
            share = (time.process_time() - used) / (time.perf_counter() - began)
    # A checkpoint that a newer one overtakes is shown with that.
    delays = [
        min(shown.get(each, np.inf) for each in list(saves)[index:]) - saved
        for index, saved in enumerate(saves.values())
    ]
    return (solutions, share), delays


def watching():
    def rows(readers, name, problem, options):
        _run(problem, options | {"seconds": 1})
        rounds = [
            [_run(problem, options, reader) for reader in (None, *readers.values())] for _ in range(_ROUNDS)
        ]
        alone, *watched = zip(*rounds, strict=True)
        for reader, runs in zip(readers, watched, strict=True):
            losses = 100 * (1 - np.array([own for own, _ in runs]) / [own for own, _ in alone])
            delays, errors = (
                np.concatenate([own for _, own in runs]),
                losses.std(axis=0, ddof=1) / _ROUNDS**0.5,
            )
            yield (
                name,
                reader,
                np.median(delays),
                delays.max(),
                *map("{:.1f}% ± {:.1f}".format, losses.mean(axis=0), errors, strict=True),
            )

    titles = ["Run", "The browser", "Median delay", "Longest", "Fewer solutions", "Less processor time"]
    with chromium() as browser:
        readers = {"elsewhere": _from_elsewhere, "on its cores": functools.partial(_in_chromium, browser)}
        cases = [
            ("ACS on 1,000 cities", "meadow", {"algorithm": "acs", "seconds": 8}),
            ("The default on 20,000", cities(20_000), {"seconds": 15}),
        ]
        table("Watching a run on both cores", titles, (row for case in cases for row in rows(readers, *case)))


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
