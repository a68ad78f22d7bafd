import json
import re
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest

import formicary
from benchmarks import oracle
from formicary import QAP, InputError, data
from tests.support import random_qap, read, third_party

PLAIN = "3\n\n0 1 2\n3 0 4\n5 6 7\n\n1 10 20\n30 0 40\n50 60 0\n"
FLOWS, DISTANCES = [[0, 1, 2], [3, 0, 4], [5, 6, 7]], [[1, 10, 20], [30, 0, 40], [50, 60, 0]]


def named():
    flows = pd.DataFrame(FLOWS, ["=a", "b", "c"], ["=a", "b", "c"])
    return QAP(flows[["c", "=a", "b"]], pd.DataFrame(DISTANCES, list("xyz"), list("xyz")))


@pytest.mark.parametrize("suffix", [".dat", ".qap", ".txt", ".csv"])
@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeffOur plant, week 3\r\n# flows first\r\n" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(" ", "\t"),
        PLAIN.replace(" ", ";").replace("3\n\n", "3;;\n;;\n"),
        PLAIN.replace(" ", ", "),
        PLAIN.replace("2\n3 0", "2 3\n  0"),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(text, suffix):
    problem = read(text, suffix)
    assert (problem.flows.tolist(), problem.distances.tolist()) == (FLOWS, DISTANCES)


def test_arrays_and_frames_give_the_same_matrices():
    np.save("a.npy", [FLOWS, DISTANCES])
    for source in (
        (FLOWS, DISTANCES),
        {"flows": FLOWS, "distances": DISTANCES},
        np.array([FLOWS, DISTANCES]),
        named(),
    ):
        assert formicary.load(source).fingerprint() == formicary.load("a.npy", kind="qap").fingerprint()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN.replace("40", "4o"), "line 8: '4o' is not a number"),
        (PLAIN.replace("40", "-40"), "line 8: a number is -40"),
        (PLAIN.replace("40", "inf"), "line 8: a number is inf"),
        (PLAIN.replace("40", ""), "line 9: two matrices of 3 x 3 have 18 numbers, but 17"),
        (PLAIN + "5\n", "line 10: two matrices"),
        ("2.5\n1 2", "line 1: the file must begin with the number"),
        ("1001\n1 2", "limit of 1,000"),
        ("", "no numbers"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read(text, ".qap")


@pytest.mark.parametrize(
    ("flows", "cause"),
    [
        (np.ones((2, 2)), "2 facilities, but 3 locations; add"),
        (np.ones((3, 2)), "square"),
        ([[1, 2, 3], [4], [5]], "square matrix of numbers"),
        (np.full((3, 3), np.nan), "flows[0, 0] is nan"),
        (pd.DataFrame(FLOWS, list("abc"), list("abd")), "different names"),
    ],
)
def test_bad_matrices_are_refused(flows, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        QAP(flows, DISTANCES)


def test_points_in_a_dat_file_are_still_a_tsp():
    assert read("3\n0 0\n3 4\n6 9\n", ".dat").cities == 3


@pytest.mark.parametrize("ending", [".csv", ".json", ".sln"])
@pytest.mark.parametrize("problem", [named(), random_qap("huge", 6, 0)])
def test_an_answer_is_read_as_it_was_written(problem, ending):
    assignment = np.roll(np.arange(problem.size), 1).tolist()
    Path(f"a{ending}").write_text(problem.answer_writer(f"a{ending}")(problem.describe(assignment)))
    measured = problem.measure_answer(f"a{ending}")
    assert (measured["assignment"], measured["cost"]) == (
        assignment,
        oracle.assignment_cost(problem, assignment),
    )
    assert "\n=" not in Path(f"a{ending}").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 1 2", "location 1 has more than one"),
        ("1 2", "must list 3"),
        (json.dumps([0, 1, 3]), "from 0 to 2"),
        ("facility,location\nb,x\nc,x\n=a,y", "location x is in 2 rows"),
        ("facility,location\nb,x\nd,y", "line 3, column 1: there is no facility 'd'"),
    ],
)
def test_a_wrong_answer_is_refused(text, cause):
    Path("a.txt").write_text(text)
    with pytest.raises(InputError, match=re.escape(cause)):
        named().measure_answer("a.txt")


def test_the_solutions_of_qaplib_have_its_best_known_costs():
    folder, checked = third_party("nug12.dat").parent, 0
    for row in data.catalogue("qaplib"):
        solution = (folder / row["file"]).with_suffix(".sln")
        if solution.exists() and solution.stem != "tai100a":  # whose file is not the best known
            assert formicary.load(folder / row["file"]).measure_answer(solution)["cost"] == int(
                row["optimum"]
            )
            checked += 1
    assert checked > 100


def test_an_episode_costs_what_its_assignment_does():
    tables = np.random.default_rng(0).integers(9, size=(2, 3, 4, 4))
    envs = gymnasium.make_vec("formicary/QAP-v0", 2, flows=tables[0], distances=tables[1])
    assert np.array_equal(envs.reset(seed=0)[0]["flows"], tables[0, :2])
    rewards = [envs.step(np.array([action, action]))[1] for action in (2, 2, 0, 3)]
    *_, reward, terminated, _, info = envs.step(np.array([1, 1]))
    costs = [oracle.assignment_cost(QAP(*tables[:, lane]), [2, 0, 3, 1]) for lane in range(2)]
    assert terminated.all()
    assert info["cost"].tolist() == costs == (rewards[1] - sum(rewards) - reward).tolist()
    assert np.array_equal(envs.step(np.array([0, 0]))[0]["distances"], tables[1, [2, 0]])
    given = envs.reset(options={"flows": tables[0, 1], "distances": tables[1, 0]})[0]
    assert np.array_equal(given["flows"], tables[0, [1, 1]])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"flows": FLOWS}, "given together"),
        ({"problem": "qap", "facilities": 3}, "cannot be given with problem"),
        ({"flows": FLOWS, "distances": np.ones((2, 2))}, "one shape"),
        ({"flows": FLOWS, "distances": -np.ones((3, 3))}, "distances[0, 0, 0] is -1"),
        ({"generator": lambda random, count: (FLOWS, DISTANCES)}, "must have the shape (1, 12, 12)"),
    ],
)
def test_the_environment_refuses_bad_instances(options, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        gymnasium.make("formicary/QAP-v0", **options).reset()
