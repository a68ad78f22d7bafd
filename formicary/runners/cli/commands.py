"""The commands. Each imports what it needs when it runs, so that --help is quick."""

import json
import logging
import shlex
import signal
import sys
from collections.abc import Callable
from typing import Any

import click

import formicary
from formicary.envs.basics import InputError
from formicary.runners.cli import options
from formicary.runners.cli.display import ProgressDisplay, say, settings_line, show_result
from formicary.runners.launcher import launcher_rank
from formicary.runners.transport import launched_world


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(formicary.__version__)
def commands() -> None:
    """Ant colonies that share what they learn. Start any run under mpiexec to spread it over ranks."""


def _carry_out(action: Callable[..., Any], as_json: bool, tour_path: str | None, **given: Any) -> None:
    from formicary.envs.tsp.formats import answers
    from formicary.runners.config import PROBLEM_OPTIONS
    from formicary.runners.result import refuse_existing

    if tour_path:  # now, and not after a long run
        refuse_existing(tour_path)
        answers.refuse_unwritable(tour_path)
        if "problem" in given and answers.needs_map(tour_path):
            problem = formicary.load(given["problem"], **{name: given[name] for name in PROBLEM_OPTIONS})
            answers.refuse_unwritable(tour_path, problem)
    with ProgressDisplay() as display:
        result = action(observer=display, comm=launched_world(), **given)
    show_result(result, as_json)
    if tour_path:
        result.write_tour(tour_path)


@commands.command()
@click.argument("problem", required=False)
@options.group(options.colony, options.sync, options.stop, options.route, options.grid)
@click.option("--out", metavar="RUN.h5", help="Default: a new file in runs/.")
@options.group(options.tour_out, options.plugin, options.as_json)
def run(out: str | None, **given: Any) -> None:
    """Solve PROBLEM: a file, a bundled name, or a name under FORMICARY_DATA.

    A colony's option takes a list, such as --algorithm acs,mmas, to give each colony its own value.
    """
    _carry_out(formicary.solve, out=out or True, **given)


@commands.command()
@click.argument("path", metavar="RUN.h5")
@options.group(options.stop, options.tour_out, options.plugin, options.as_json)
def resume(**given: Any) -> None:
    """Go on with a run, to the stop first asked for or to a new one."""
    _carry_out(formicary.resume, **given)


@commands.command()
@click.argument("path", metavar="RUN.h5")
@click.option(
    "--at", type=int, required=True, metavar="ITERATION", help="Rewind to just before this one's sync."
)
@click.option("--out", metavar="NEW.h5", help="Default: a new file in runs/.")
@options.group(options.sync, options.stop, options.tour_out, options.plugin, options.as_json)
def branch(out: str | None, **given: Any) -> None:
    """Rewind a run and go on differently, into a new file."""
    _carry_out(formicary.branch, out=out or True, **given)


@commands.command()
@click.argument("path", metavar="RUN.h5")
@options.group(options.tour_out, options.plugin, options.as_json)
def show(path: str, tour_path: str | None, as_json: bool) -> None:
    """Print a run's settings and its best result so far."""
    with formicary.Replay(path) as replay:
        result = replay.result
        say(f"Run with {settings_line(replay.settings)}", error=as_json)
        if replay.parent:
            say(
                f"Branched from {replay.parent['path']} at iteration {replay.parent['iteration']}",
                error=as_json,
            )
    if tour_path:
        result.write_tour(tour_path)
    show_result(result, as_json)


@commands.command()
@click.argument("problem")
@click.argument("tour")
@options.group(options.route, options.as_json)
def length(problem: str, tour: str, as_json: bool, **given: Any) -> None:
    """Measure TOUR: a tour file, or a list of the cities' numbers or names."""
    cities = formicary.load(problem, **given)
    if not isinstance(cities, formicary.TSP):
        raise InputError(f"{problem}: only a TSP has tours")
    order = formicary.load_tour(tour, cities)
    try:
        measured = cities.describe(order)
    except InputError as error:
        raise InputError(f"{tour}: {error}") from None
    if measured["length"] == float("inf"):
        raise InputError(f"{tour}: the tour uses a missing edge")
    say(json.dumps({**measured, "tour": order.tolist()}) if as_json else str(measured["length"]), error=False)


@commands.command()
@click.argument("paths", metavar="RUN.h5...", nargs=-1, required=True)
@click.option(
    "--out", required=True, metavar="PAGE.html", help="Or a .png of the last state, or a .gif of the run."
)
@options.plugin
def report(paths: tuple[str, ...], out: str) -> None:
    """Write one page, which works offline, about one run or several."""
    formicary.report(paths, out)
    say(f"Wrote {out}")


@commands.command()
@click.argument("path", metavar="RUN.h5")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@options.plugin
def watch(path: str, port: int) -> None:
    """Serve the report of a run that is still going, to this machine only."""
    with formicary.watch(path, port) as server:
        say(f"Watching {path} at {server.url} (Ctrl-C ends this, not the run)")
        server.serve_forever()


@commands.command()
@click.argument("plan", metavar="thesis|FILE.toml")
@click.option("--out", required=True, metavar="FOLDER", help="Giving it again resumes the study.")
@click.option("--quick", is_flag=True, help="A few short trials, to see that it works.")
@options.plugin
def study(plan: str, out: str, quick: bool) -> None:
    """Run many trials over cores or MPI ranks, and compare them."""
    say(f"Wrote {formicary.study(plan, out, quick=quick, progress=True, comm=launched_world())}")


@commands.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def download(names: tuple[str, ...]) -> None:
    """Get TSPLIB instances into the user's cache, where their names find them."""
    for path in formicary.download(*names):
        say(str(path), error=False)


def main() -> None:
    if launcher_rank() == 0:
        logger = logging.getLogger("formicary")
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)
    for name in ("SIGTERM", "SIGUSR1"):  # like Ctrl-C, they let the command say how to resume
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        sys.exit(commands(standalone_mode=False, prog_name="formicary"))
    except click.ClickException as error:
        if launcher_rank() == 0:
            error.show()
        sys.exit(2)
    except (InputError, OSError, MemoryError) as error:
        say(f"Error: {'out of memory: ' * isinstance(error, MemoryError)}{error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except click.Abort as abort:
        stop = abort.__cause__
        if getattr(stop, "out", None):
            say(f"Stopped and saved. Go on with: formicary resume {shlex.quote(stop.out)}")  # type: ignore[union-attr]
        sys.exit(128 + getattr(stop, "signal", 2))
