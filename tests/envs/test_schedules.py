import re
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest

import formicary
from benchmarks import oracle
from formicary import InputError, JobShop
from tests.support import random_shop, read, third_party

PLAIN = "2 3\n0 5 1 2 2 3\n2 4 0 1 1 6\n"
SHEET = "job,machine,duration\nGear,Saw,1.5\n=Axle,Lathe,4\nGear,Lathe,2\nGear,Saw,1\n"
SCHEDULE = "job,machine,start\nGear,Saw,0\nGear,Lathe,4\nGear,Saw,6\n=Axle,Lathe,0\n"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "instance small\n+++\nA 2x3 shop (1963)\n# jobs machines\n" + PLAIN,
        PLAIN.replace(" ", "\t").replace("\n", "\r\n\r\n"),
        PLAIN.replace(" ", ";").replace("2;3\n0", "2;3;;;;\n0"),
        "2 3\n1 5 2 2 3 3\n3 4 1 1 2 6",
    ],
)
def test_the_usual_format_reads_alike_however_it_was_saved(text):
    assert read(text, ".txt").is_like(JobShop([[0, 1, 2], [2, 0, 1]], [[5, 2, 3], [4, 1, 6]]))


@pytest.mark.parametrize(
    "text",
    [
        SHEET,
        "Plan for week 3\n\n" + SHEET.replace(",", ";").replace("1.5", "1,5").replace("job;m", "JOB;M"),
        SHEET.replace(",", "\t").replace("duration", "Processing time (h)").replace("machine", "Work centre"),
        "Job,Step,Machine,Minutes,Note\nGear,30,Saw,1,x\nGear,10,Saw,1.5,\n=Axle,1,Lathe,4,y\nGear,20,Lathe,2,z",
        ",job,machine,duration\n0,Gear,Saw,1.5\n1,=Axle,Lathe,4\n2,Gear,Lathe,2\n3,Gear,Saw,1\n",
    ],
)
def test_a_spreadsheet_reads_alike_however_it_was_saved(text):
    problem = read(text)
    assert problem.is_like(JobShop([[0, 1, 0], [1]], [[1.5, 2, 1], [4]]))
    assert problem.labels() == [("Gear", "=Axle"), ("Saw", "Lathe")]


def test_frames_records_workbooks_and_arrays_give_the_same_shop():
    problem = read(SHEET)
    frame = pd.read_csv("a.csv").replace("=Axle", "Axle")
    frame.to_excel("a.xlsx")
    padded = ([[0, 1, 0], [1, -1, -1]], [[1.5, 2, 1], [4, 0, 0]])
    for source in (frame, frame.to_dict("records"), frame.to_dict("list"), "a.xlsx", JobShop(*padded)):
        assert formicary.load(source).is_like(problem)
    assert formicary.load(padded, kind="jobshop").is_like(problem)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN.replace("1 6", "1"), "line 3 has 5 numbers"),
        (PLAIN.replace("1 6", "1 x"), "line 3: 'x' is not a number"),
        (PLAIN.replace("1 6", "3 6"), "line 3: a machine is 3"),
        (PLAIN.replace("1 6", "1 -6"), "line 3: a duration is -6"),
        ("3" + PLAIN[1:], "announces 3 jobs, but 2 follow"),
        ("1001" + PLAIN[1:], "limit of 1,000"),
        (SHEET.replace(",4", ","), "line 3, column 3: an empty cell"),
        (SHEET.replace(",4", ",-4"), "line 3, column 3: the duration is -4"),
        (SHEET.replace("Lathe,4", ",4"), "line 3, column 2: the machine is missing"),
        (SHEET.replace("Lathe,2", "lathe,2"), "may be one machine or two"),
        (SHEET.replace("duration", "length"), "no column for the duration"),
        (SHEET.replace("Lathe,2", "Lathe.,2"), "may be one machine or two"),
        ("job,step,duration\nA,1,5\nA,2,3\nB,1,4\n", "the columns job, machine and duration"),
        (SHEET + "Total,,8.5\n", "looks like a total"),
        ("job,machine,duration,due\nA,M,1,Friday\n", "'due' would have no effect"),
        ("job,machine,duration,pieces\nA,M,1,3\n", "'pieces' would have no effect"),
        ("job,step,machine,duration\nA,1,M,1\nA,1,N,2\n", "a choice of machines"),
    ],
)
def test_bad_input_is_refused_with_its_line(text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read(text)


@pytest.mark.parametrize(
    ("machines", "durations", "cause"),
    [
        ([[0, 1]], [[1]], "same lengths"),
        ([[0], []], [[1], []], "job 1 has no operations"),
        ([[0.5]], [[1]], "a machine of job 0 is 0.5"),
        ([0, 1], [1, 2], "a row of numbers for each job"),
        ([[0]], [[np.nan]], "a duration of job 0 is nan"),
    ],
)
def test_bad_arrays_are_refused(machines, durations, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        JobShop(machines, durations)


@pytest.mark.parametrize("ending", [".csv", ".json"])
def test_a_schedule_is_read_as_it_was_written_and_keeps_other_columns(ending):
    problem = read("job,machine,hours,start\n=A,M,0.1,x\nB,M,0.2,y\n=A,M,0,z\n=A,N,0.7,w\n", ignore="start")
    score = problem.score(np.array([0, 0, 1, 0, 0]), 0)
    Path(f"b{ending}").write_text(text := problem.answer_writer(f"b{ending}")(score))
    assert problem.measure_answer(f"b{ending}") == score
    assert (score["makespan"], score["unit"], score["starts"]) == (1, "h", [[0, 0.3, 0.3], [0.1]])
    assert "start (input)" in text
    assert "\n=" not in text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Lathe,4", "Lathe,3.5", "on machine Lathe, before step 1 of job =Axle ends at 4"),
        ("Saw,6", "Saw,5", "step 3 of job Gear starts at 5, before step 2"),
        ("Gear,Saw,6\n", "", "step 3 of job Gear is missing"),
        ("Gear,Saw,6", "=Axle,Saw,6", "line 4: that job has no such operation"),
        ("Saw,0", "Saw,-1", "starts at -1"),
        ("Saw,0", "Drill,0", "no machine 'Drill'"),
    ],
)
def test_an_infeasible_schedule_is_refused(old, new, cause):
    problem = read(SHEET)
    Path("b.csv").write_text(SCHEDULE)
    assert problem.measure_answer("b.csv")["makespan"] == 7
    Path("b.csv").write_text(SCHEDULE.replace(old, new))
    with pytest.raises(InputError, match=re.escape(cause)):
        problem.measure_answer("b.csv")


def test_a_published_instance_is_known_by_its_content():
    assert read(third_party("ft06").read_text(), ".txt").optimum == 55


@pytest.mark.parametrize(
    "options",
    [
        {"jobs": 4, "operations": 3},
        {"problem": random_shop(4, 3, 1)},
        {"machines": [[3, 0, 3], [1, -1, -1]], "durations": [[1, 2, 3], [9, 0, 0]]},
        {
            "jobs": 2,
            "operations": 2,
            "generator": lambda random, count: tuple(random.integers(2, size=(2, count, 2, 2))),
        },
    ],
)
def test_an_episode_makes_a_feasible_schedule_whose_makespan_the_rewards_add_up_to(options):
    env = gymnasium.make("formicary/JobShop-v0", **options)
    for seed in range(5):
        (observation, info), total, over = env.reset(seed=seed), 0, False
        env.action_space.seed(seed)
        while not over:
            observation, reward, over, _, info = env.step(env.action_space.sample(info["action_mask"]))
            total += reward
        starts = [own[own >= 0].tolist() for own in info["starts"]]
        assert oracle.makespan(env.problem, starts) == pytest.approx(info["makespan"])
        assert -total == pytest.approx(observation["machine_free"].max())
