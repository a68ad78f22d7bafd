import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pandas as pd
import pytest

import formicary
from benchmarks import oracle
from formicary import CVRP, InputError
from formicary.envs.cvrp.routes import Routes
from tests.support import random_cvrp, read, third_party

ID = "formicary/CVRP-v0"
VRP = """NAME : small
TYPE : CVRP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
CAPACITY : 10
NODE_COORD_SECTION
1 3 4
2 0 0
3 6 8
4 0 7
DEMAND_SECTION
4 6
2 0
1 4
3 5
DEPOT_SECTION
2
-1
EOF
"""
SHEET = "name,lat,lon,demand\nA,52.1,4.3,4\nDepot,52.0,4.4,\n=B,52.2,4.5,5\nC,51.9,4.6,6\n"


def test_a_cvrplib_file_with_its_demands_out_of_order_and_its_depot_second():
    problem = read(VRP.replace("CAPACITY", "DISTANCE : 21\nVEHICLES : 2\nCAPACITY"), ".vrp")
    assert (problem.demands.tolist(), problem.depot, problem.capacity) == ([4, 0, 5, 6], 1, 10)
    assert (problem.vehicles, problem.longest_route) == (2, 21)
    assert read(VRP.replace(" ", "\t").replace("\n", "\t\r\n").lower(), ".txt", capacity=12).capacity == 12


@pytest.mark.parametrize(
    ("old", "new", "options", "cause"),
    [
        ("DEPOT_S", "TIME_WINDOW_SECTION\n1 0 9\nDEPOT_S", {}, "TIME_WINDOW_SECTION"),
        ("CAPACITY", "SERVICE_TIME : 10\nCAPACITY", {}, "SERVICE_TIME 10"),
        ("CVRP", "VRPB", {}, "TYPE is VRPB"),
        ("2\n-1", "2\n3\n-1", {}, "one depot is supported"),
        ("3 5\n", "", {}, "each of the 4 nodes once"),
        ("3 5\n", "3 11\n", {}, "city 2, 11, is above the capacity of 10"),
        ("3 5\n", "3 -1\n", {}, "not negative"),
        ("2 0\n1", "2 1\n1", {}, "the depot, city 1, has a demand"),
        ("CAPACITY : 10\n", "", {}, "pass --capacity"),
        ("", "", {"vehicles": 1}, "too few vehicles.*at least 2"),
        ("", "", {"longest_route": 19}, "city 2 and back is 20 long"),
        ("", "", {"start": 0}, "takes no start"),
        ("", "", {"initial": [[0, 2, 3]]}, "initial: route 1 carries 15"),
        ("", "", {"initial": [[0, 2], [0]]}, "city 0 is served 2 times"),
    ],
)
def test_what_a_file_cannot_mean_is_refused_by_name(old, new, options, cause):
    with pytest.raises(InputError, match=cause):
        read(VRP.replace(old, new), ".vrp", **options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (SHEET, {}),
        ("Monday's stops\n\n" + SHEET.replace(",", ";").replace(".", ",").replace("demand", "DEMAND"), {}),
        (SHEET.replace("demand", "Weight (kg)"), {}),
        (SHEET.replace("demand", "crates"), {"demands": "crates"}),
        (SHEET.replace("Depot", "Yard"), {}),
        (SHEET.replace("Depot", "Yard"), {"depot": "Yard"}),
    ],
)
def test_a_spreadsheet_as_people_save_it(text, options):
    problem = read(text, capacity=10, **options)
    assert (problem.demands.tolist(), problem.depot, problem.stops.unit) == ([4, 0, 5, 6], 1, "km")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,weight,volume\n0,0,0,0\n1,2,3,4", "'weight', 'volume' could each"),
        ("x,y,demand,due\n0,0,0,5\n1,2,3,4", "'due' looks like a constraint"),
        ("x,y,demand,capacity\n0,0,0,5\n1,2,3,4", "vehicles must be alike"),
        ("x,y,demand\n0,0,1\n1,2,3", "which stop is the depot"),
        ("x,y,demand\n0,0,0\n1,2,\n3,3,3", "city 1 has no demand"),
        ("x,y,demand\n0,0,0\n1,2,many\n3,3,3", "line 3, column 3: 'many'"),
        ("name,x,y,demand\nDepot N,0,0,0\nDepot S,1,2,0\nC,3,3,3", "several depots"),
        ("x,y\n0,0\n1,2", "needs demands"),
        ("C101\n\nVEHICLE\nNUMBER CAPACITY\n25 200\n", "time windows are not supported"),
    ],
)
def test_an_unclear_spreadsheet_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, capacity=10)


def test_a_tour_does_not_drop_demands_and_says_how_to_get_routes():
    with pytest.raises(InputError, match="--capacity for routes"):
        read(SHEET)


def test_arrays_frames_and_a_road_matrix_in_another_order():
    points = np.array([(0, 0), (3, 4), (6, 8)])
    assert formicary.load(points, demands=[1, 2], capacity=2).demands.tolist() == [0, 1, 2]
    frame = pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "demand": [1, np.nan, 2], "capacity": 2})
    assert (formicary.load(frame, kind="cvrp").depot, formicary.load(frame, kind="cvrp").capacity) == (1, 2)
    Path("roads.csv").write_text(",B,Depot,A\nB,0,1,2\nDepot,3,0,4\nA,5,6,0\n")
    problem = read("name,demand\nDepot,0\nA,1\nB,2\n", capacity=3, matrix="roads.csv")
    assert problem.stops.matrix.tolist() == [[0, 4, 3], [6, 0, 5], [1, 2, 0]]


@pytest.mark.parametrize("name", ["A-n32-k5", "X-n101-k25", "Leuven1"])
def test_published_solutions_have_their_published_length(name):
    solution = third_party(f"{name}.sol")
    measured = formicary.load(name).measure_answer(solution)
    assert (measured["length"], measured["gap"]) == (int(solution.read_text().split()[-1]), 0)


def test_every_format_holds_the_routes_with_their_loads_and_lengths():
    problem, routes = read(SHEET, capacity=10), [[2, 0], [3]]
    score = problem.describe(Routes.of_lists(problem, routes))
    assert score["length"] == pytest.approx(oracle.routes_length(problem, routes))
    for ending in ("sol", "json", "csv", "tsv", "geojson", "gpx"):
        Path(f"b.{ending}").write_text(problem.answer_writer(f"b.{ending}")(score), "utf-8")
    assert all(problem.measure_answer(f"b.{ending}") == score for ending in ("sol", "json", "csv", "tsv"))
    assert Path("b.sol").read_text().startswith("Route #1: 2 1\nRoute #2: 3\nCost ")
    rows = list(csv.DictReader(Path("b.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["route"], row["name"], row["route_load"]) for row in rows] == [
        *(("1", name, "9") for name in ("Depot", "'=B", "A")),
        *(("2", name, "6") for name in ("Depot", "C")),
    ]
    assert sum(float(row["leg_distance"]) for row in rows) == pytest.approx(score["length"])
    first, second, *points = json.loads(Path("b.geojson").read_text())["features"]
    assert first["geometry"]["coordinates"] == [[4.4, 52], [4.5, 52.2], [4.3, 52.1], [4.4, 52]]
    assert (second["properties"]["load"], second["properties"]["length"]) == (6, score["route_lengths"][1])
    tracks = ElementTree.parse("b.gpx").findall("{*}rte")
    assert ([len(each.findall("{*}rtept")) for each in tracks], len(points)) == ([4, 3], 5)
    Path("own.csv").write_text("Vehicle;Order;Customer\nred;2;A\nblue;1;C\nred;1;=B\n")
    assert problem.measure_answer("own.csv") == score


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Route #1: 1 2 3", "route 1 carries 15"),
        ("Route #1: 1 2", "city 3 is served 0 times"),
        ("Route #1: 1 2\nRoute #2: 4", "'4' is no customer"),
        ("Route #1: 1\nRoute #2: 2\nRoute #3: 3", "3 routes, but only 2 vehicles"),
        ("Route #1: 1 3\nRoute #2: 2 0 2", "passes the depot"),
    ],
)
def test_a_wrong_solution_is_refused(text, cause):
    Path("a.sol").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(VRP, ".vrp", vehicles=2).measure_answer("a.sol")


@pytest.mark.parametrize("seed", range(4))
def test_any_legal_episode_is_feasible_and_costs_its_length(seed):
    options = {"problem": random_cvrp("asymmetric", 9, seed, longest_route=200)} if seed % 2 else {}
    env, generator = gymnasium.make(ID, **options), np.random.default_rng(seed)
    (observation, _), rewards, terminated = env.reset(seed=seed), [], False
    problem, waiting = env.problem, observation["demands"]
    assert waiting * problem.capacity == pytest.approx(problem.demands)
    while not terminated:
        action = generator.choice(np.flatnonzero(observation["action_mask"]))
        observation, reward, terminated, _, info = env.step(action)
        assert observation["demands"][action] == 0
        rewards.append(reward)
    routes = Routes.of_walk(problem, info["tour"]).as_lists()
    assert info["length"] == pytest.approx(oracle.routes_length(problem, routes))
    scale = problem.stops.matrix.max() if options else 1
    assert (-sum(rewards) * scale, info["vehicles"]) == (pytest.approx(info["length"]), len(routes))


def test_instances_may_be_given_at_construction_at_reset_or_by_a_generator():
    generator = np.random.default_rng(0)
    points, demands = generator.random((4, 6, 2), np.float32), generator.integers(1, 8, (4, 5))
    given = gymnasium.make_vec(ID, 2, coordinates=points, demands=demands, capacity=8)
    made = gymnasium.make_vec(
        ID, 2, customers=5, capacity=8, generator=lambda _, count: (points[2:], demands[2:])
    )
    seen = [
        (given.reset(seed=0)[0], slice(2)),
        (given.reset()[0], slice(2, 4)),
        (given.reset(options={"coordinates": points[1:3], "demands": demands[1:3]})[0], slice(1, 3)),
        (made.reset(seed=0)[0], slice(2, 4)),
    ]
    for observation, rows in seen:
        assert np.array_equal(observation["coordinates"], points[rows])
        assert np.array_equal(8 * observation["demands"][:, 1:], demands[rows])
    with pytest.raises(InputError, match="to the capacity, 8"):
        given.reset(options={"coordinates": points[0], "demands": demands[0] + 8})
    with pytest.raises(InputError, match="together"):
        given.reset(options={"coordinates": points[0]})


def test_fractions_that_fill_a_vehicle_exactly_fit():
    problem = CVRP([(0, 0), (1, 0), (2, 0), (3, 0)], [0.1, 0.1, 0.1], 0.3, vehicles=1, initial=[[1, 2, 3]])
    assert problem.describe(Routes(problem, problem.initial))["loads"] == [0.3]
