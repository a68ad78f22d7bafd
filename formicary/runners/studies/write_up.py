"""What a study writes once its trials have ended."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from formicary.runners.studies import curves, plots, statistics, tables, thesis, thesis_tables
from formicary.runners.studies.plan import Plan
from formicary.runners.studies.trials import Figures


def write_up(
    folder: Path,
    plan: Plan,
    figures: Sequence[Figures],
    optima: Mapping[tuple[str, str], float | None],
    of_thesis: bool,
) -> Path:
    names = [
        {"problem": each.problem, "configuration": each.configuration, "seed": each.seed}
        for each in plan.trials
    ]
    numbers = [{name: value for name, value in own.items() if name != "history"} for own in figures]
    groups = statistics.grouped(plan.trials, numbers)
    solved = {key: own for key, own in groups.items() if "cost" in own}
    problems = list(dict.fromkeys(problem for problem, _ in solved))
    listed = [(problem, first, second) for problem in problems for first, second in plan.pairs or ()]
    histories = curves.by_problem(plan.trials, figures, optima)
    ranks = None if of_thesis else statistics.ranks_across_problems(solved)
    results = {
        "summary": statistics.summary(solved),
        "tests": statistics.comparisons(solved, thesis.pairs(solved) if of_thesis else listed or None),
        "targets": curves.times_to_targets(histories, plan.targets),
        "ranks": ranks.rows() if ranks else [],
    }
    for name, rows in results.items():
        tables.write_csv(folder / f"{name}.csv", rows)
        (folder / f"{name}.tex").write_text(tables.latex(rows), "utf-8")
    tables.write_csv(folder / "trials.csv", [name | own for name, own in zip(names, numbers, strict=True)])
    changes = [
        name | {"iteration": int(iteration), "seconds": seconds, "cost": cost}
        for name, own in zip(names, figures, strict=True)
        if "cost" in own
        for iteration, seconds, cost in curves.history_of(own).tolist()
    ]
    tables.write_csv(folder / "history.csv", changes)

    sections = (
        thesis_tables.sections(groups, folder)
        if of_thesis
        else {"Costs": tables.markdown(results["summary"])}
    )
    sections["Mann-Whitney tests, with Holm's correction"] = tables.markdown(results["tests"])
    if ranks:
        link = plots.saved(plots.ranks(ranks), folder / "ranks", "Mean ranks")
        sections["Ranks across the problems"] = (
            f"{ranks.verdict()}\n\n{tables.markdown(results['ranks'])}\n{link}"
        )
    if not of_thesis:
        sections["Time to target"] = tables.markdown(results["targets"])
    links = []
    for number, problem in enumerate(problems, 1):
        drawn = {
            "costs": plots.costs(
                problem, {name: own["cost"] for (each, name), own in solved.items() if each == problem}
            )
        }
        if not of_thesis:
            drawn |= {
                "quality": plots.quality(histories[problem]),
                "targets": plots.targets(histories[problem], plan.targets),
            }
        links += [
            plots.saved(figure, folder / f"{name}-{number}", f"{name.title()} on {problem}")
            for name, figure in drawn.items()
        ]
    text = "".join(
        f"\n## {title}\n\n{body}" for title, body in (sections | {"Plots": "\n".join(links)}).items()
    )
    (folder / "study.md").write_text(f"# Study\n{text}", "utf-8")
    return folder / "study.md"
