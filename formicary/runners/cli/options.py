"""The options that commands share."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]


class Listed(click.ParamType):
    """Values with commas between them; a single one stands alone."""

    def __init__(self, kind: Callable[[str], Any], name: str) -> None:
        self.kind, self.name = kind, name

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        try:
            values = [self.kind(word.strip()) for word in value.split(",")]
        except ValueError:
            self.fail(f"{value!r} is not of the form {self.name}", param, ctx)
        return values if len(values) > 1 else values[0]


def _import_plugins(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> None:
    for name in names:
        path = Path(name)
        sys.path.append(str(path.parent))
        module = path.stem if path.suffix == ".py" else name
        if importlib.util.find_spec(module.partition(".")[0]) is None:
            raise click.BadParameter(f"there is no module or file {name}")
        importlib.import_module(module)


def group(*options: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


_WORDS, _COUNTS, _NUMBERS = Listed(str, "NAME"), Listed(int, "N"), Listed(float, "X")

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object on standard output.")
plugin = click.option(
    "--plugin",
    multiple=True,
    expose_value=False,
    callback=_import_plugins,
    metavar="MODULE",
    help="Import a module or .py file that registers parts or problems.",
)
tour_out = click.option(
    "--tour",
    "tour_path",
    type=click.Path(dir_okay=False),
    help="Write the tour to a new .csv, .tsv, .json, .geojson, .gpx or TSPLIB .tour file.",
)
route = group(
    click.option(
        "--distance", metavar="METRIC", help="euclidean (unrounded) or great-circle, whatever the file says."
    ),
    click.option("--start", metavar="CITY", help="The first city, by name or zero-based number."),
    click.option("--end", metavar="CITY", help="The last city; makes the route an open path."),
    click.option("--open", "open_path", is_flag=True, default=None, help="Do not return to the first city."),
    click.option(
        "--matrix", metavar="FILE", help="The distances between PROBLEM's stops, such as OSRM's reply."
    ),
    click.option("--names", metavar="COLUMN", help="The column that names the cities."),
    click.option(
        "--ignore", multiple=True, metavar="COLUMN", help="A column that shall not count; repeatable."
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--directed/--undirected", default=None, help="Whether listed edges are one-way."),
)
grid = group(
    click.option(
        "--goal", "goals", multiple=True, type=Listed(int, "ROW,COL"), help="Zero-based; repeatable."
    ),
    click.option("--move-costs", type=Listed(float, "N,E,S,W"), help="The cost of a move in each direction."),
)
colony = group(
    click.option("--algorithm", type=_WORDS, help="focused, acs, as or mmas; on a grid acs or q-learning."),
    click.option("--colonies", type=int, help="Default: one for each MPI rank, or else for each core."),
    click.option("--ants", type=_COUNTS, help="For each colony and iteration."),
    click.option("--seed", type=int, help="Default: 0."),
    click.option("--preset", metavar="thesis", help="The thesis's own settings."),
    click.option("--alpha", type=_NUMBERS, help="Weight of pheromone."),
    click.option("--beta", type=_NUMBERS, help="Weight of the heuristic."),
    click.option("--rho", type=_NUMBERS, help="Evaporation."),
    click.option("--q0", type=_NUMBERS, help="How often an ant takes the best-looking move."),
    click.option(
        "--tau0",
        type=Listed(lambda word: word if word == "1/L" else float(word), "X"),
        help="Initial pheromone.",
    ),
    click.option("--candidates", type=int, help="Edges that carry pheromone, for each city."),
    click.option("--local-search", type=_WORDS, help="none, 2opt, oropt, 3opt or lk."),
    click.option(
        "--deposit", type=_WORDS, help="mmas: iteration, best or alternate. Grid: distance or path."
    ),
    click.option("--restart", type=_COUNTS, help="mmas: start afresh after this many idle iterations."),
    click.option("--evaporate-all/--no-evaporate-all", default=None, help="acs: also evaporate every slot."),
    click.option("--scouts", type=_NUMBERS, help="Grid: share of ants that start anywhere."),
    click.option("--max-steps", type=_COUNTS, help="Grid: where a walk is cut short."),
)
sync = group(
    click.option(
        "--sync",
        metavar="STRATEGY",
        help="aoe-areas, aoe, aoe-visits, migrants, vector, weighted, matrix or none.",
    ),
    click.option("--topology", metavar="NAME", help="full, master, ring, biring, hypercube or random."),
    click.option(
        "--schedule",
        metavar="WHEN",
        help="every:K, once:T, each:K,K,..., improvement, stagnation:K, plateau:K, ratio:R or touch.",
    ),
)
stop = group(
    click.option("--iterations", type=int, help="Stop after this many in all."),
    click.option("--seconds", type=float, help="Stop after this long in all."),
    click.option("--target", type=float, metavar="LENGTH", help="Stop at this cost or below."),
    click.option("--patience", type=int, help="Stop after this many iterations without improvement."),
    click.option("--stop", metavar="RULE", help="A stop rule that a plugin registers."),
    click.option("--checkpoint-every", type=int, help="In iterations. Default: by the clock."),
)
