"""The course of one run, for any version of the package. A number stands for so many uniform cities."""

import json
import sys

import numpy as np

import formicary

if __name__ == "__main__":
    name, options, rows = sys.argv[1], json.loads(sys.argv[2]), []
    problem = np.random.default_rng(1).random((int(name), 2)) if name.isdecimal() else name
    result = formicary.solve(
        problem, observer=lambda _, now: rows.append([now.iteration, now.seconds, now.costs.min()]), **options
    )
    print(json.dumps([*rows, [result.iterations, result.seconds, result.length]]))
