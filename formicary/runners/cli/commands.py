"""The commands. Each imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import json
import logging
import shlex
import signal
import sys
from collections.abc import Callable
from typing import Any

import click

import formicary
from formicary.core.checks import InputError
from formicary.core.options import Declared, options_of
from formicary.runners.cli.display import ProgressDisplay, say, settings_line, show_result
from formicary.runners.cli.options import Command, as_json
from formicary.runners.launcher import launcher_rank
from formicary.runners.options import BranchOptions, ResumeOptions, SessionOptions
from formicary.runners.transport import launched_world

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(formicary.__version__)
def commands() -> None:
    """Ant colonies that share what they learn. Start any run under mpiexec to spread it over ranks."""


def _run_options() -> dict[str, Declared]:
    from formicary.runners.config import run_options

    running = run_options()
    shaping = {name: declared for name, declared in _problem_options().items() if name not in running}
    return running | shaping | options_of(SessionOptions)


def _train_options() -> dict[str, Declared]:
    """Without those that only ants have."""
    from formicary.agents.catalogue import algorithm_options, parameters_of, suited_to
    from formicary.envs.training.problem import Training
    from formicary.runners.config import run_options

    used = {name for kind in suited_to(Training()).values() for name in parameters_of(kind)}
    unused = {*algorithm_options(), "candidates", "tour", "solutions"} - used - {"algorithm"}
    every = run_options() | options_of(Training.read) | options_of(SessionOptions)
    return {name: declared for name, declared in every.items() if name not in unused}


def _problem_options() -> dict[str, Declared]:
    from formicary.envs.loading import problem_options

    return problem_options()


def _carry_out(action: Callable[..., Any], as_json: bool, **given: Any) -> None:
    with ProgressDisplay() as display:
        result = action(observer=display, comm=launched_world(), **given)
    show_result(result, as_json)


@commands.command(cls=Command, declared=_run_options)
@click.argument("problem", required=False)
@click.option("--out", metavar="RUN.h5", help="Default: a new file in runs/.")
@as_json
def run(out: str | None, **given: Any) -> None:
    """Solve PROBLEM: a file, a bundled name, a name under FORMICARY_DATA, or a family's example.

    A colony's option takes a list, such as --algorithm acs,mmas, to give each colony its own value.
    """
    _carry_out(formicary.solve, out=out or True, **given)


@commands.command(cls=Command, declared=_train_options)
@click.argument("env", metavar="ENV_ID")
@click.option("--out", metavar="RUN.h5", help="Default: a new file in runs/.")
@as_json
def train(out: str | None, **given: Any) -> None:
    """Train learners on the Gymnasium environment ENV_ID, each in its own copy, and let them share."""
    _carry_out(formicary.train, out=out or True, **given)


@commands.command(cls=Command, declared=lambda: options_of(ResumeOptions))
@click.argument("path", metavar="RUN.h5")
@as_json
def resume(**given: Any) -> None:
    """Go on with a run, to the stop first asked for or to a new one."""
    _carry_out(formicary.resume, **given)


@commands.command(cls=Command, declared=lambda: options_of(BranchOptions))
@click.argument("path", metavar="RUN.h5")
@click.option(
    "--at", type=int, required=True, metavar="ITERATION", help="Rewind to just before this one's sync."
)
@click.option("--out", metavar="NEW.h5", help="Default: a new file in runs/.")
@as_json
def branch(out: str | None, **given: Any) -> None:
    """Rewind a run and go on differently, into a new file."""
    _carry_out(formicary.branch, out=out or True, **given)


@commands.command(cls=Command, declared=lambda: {"tour": options_of(SessionOptions)["tour"]})
@click.argument("path", metavar="RUN.h5")
@as_json
def show(path: str, tour: str | None, as_json: bool) -> None:
    """Print a run's settings and its best result so far."""
    with formicary.Replay(path) as replay:
        result = replay.result
        say(f"Run with {settings_line(replay.settings)}", error=as_json)
        if replay.parent:
            say(
                f"Branched from {replay.parent['path']} at iteration {replay.parent['iteration']}",
                error=as_json,
            )
    if tour:
        result.write_tour(tour)
    show_result(result, as_json)


@commands.command(cls=Command, declared=_problem_options)
@click.argument("problem")
@click.argument("tour")
@as_json
def length(problem: str, tour: str, as_json: bool, **given: Any) -> None:
    """Check an answer, and print its cost. TOUR is a tour, routes, an assignment or a schedule."""
    measured = formicary.load(problem, **given).measure_answer(tour)
    say(json.dumps(measured) if as_json else str(next(iter(measured.values()))), error=False)


@commands.command(cls=Command)
@click.argument("paths", metavar="RUN.h5...", nargs=-1, required=True)
@click.option(
    "--out", required=True, metavar="PAGE.html", help="Or a .png of the last state, or a .gif of the run."
)
def report(paths: tuple[str, ...], out: str) -> None:
    """Write one page, which works offline, about one run or several."""
    formicary.report(paths, out)
    say(f"Wrote {out}")


@commands.command(cls=Command)
@click.argument("path", metavar="RUN.h5")
@click.option("--port", type=click.IntRange(0, 65535), help="Default: one that follows from the file's name.")
def watch(path: str, port: int | None) -> None:
    """Serve the viewer of a run that is still going, to this machine only."""
    with formicary.watch(path, port) as server:
        say(f"Watching {path} at {server.url} (Ctrl-C ends this, not the run)")
        server.serve_forever()


@commands.command(cls=Command)
@click.argument("plan", metavar="thesis|sharing|FILE.toml")
@click.option("--out", required=True, metavar="FOLDER", help="Giving it again resumes the study.")
@click.option("--quick", is_flag=True, help="A few short trials, to see that it works.")
def study(plan: str, out: str, quick: bool) -> None:
    """Run many trials over cores or MPI ranks, and compare them."""
    say(f"Wrote {formicary.study(plan, out, quick=quick, progress=True, comm=launched_world())}")


@commands.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def download(names: tuple[str, ...]) -> None:
    """Get TSPLIB instances into the user's cache, where their names find them."""
    for path in formicary.download(*names):
        say(str(path), error=False)


@commands.command("compile")
@click.argument("families", metavar="[FAMILY]...", nargs=-1)
@click.option(
    "--algorithm", "algorithms", multiple=True, metavar="NAME", help="In place of the defaults. Repeatable."
)
def compile_(families: tuple[str, ...], algorithms: tuple[str, ...]) -> None:
    """Compile ahead of time, on all cores: each family's default algorithm and its environment."""
    from formicary.runners.warming import compile_kernels

    compile_kernels(families, algorithms)
    say("The kernels are in the cache.")


def main() -> None:
    # Imports make very many objects that all stay. Searching them for garbage would be much of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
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
