"""Lengths from TSPLIB's formulas, and exact search. They share no code with the package."""

import functools
import itertools
import math


def _radians(degrees_and_minutes):
    degrees = int(degrees_and_minutes)
    return 3.141592 * (degrees + 5 * (degrees_and_minutes - degrees) / 3) / 180


def distance(problem, a, b):
    if problem.matrix is not None:
        return float(problem.matrix[a, b])
    (ax, ay, *az), (bx, by, *bz) = problem.coordinates[a].tolist(), problem.coordinates[b].tolist()
    gaps = [abs(ax - bx), abs(ay - by), abs(sum(az) - sum(bz))]
    if problem.metric.endswith("manhattan"):
        return int(sum(gaps) + 0.5) if problem.metric.startswith("rounded") else sum(gaps)
    if problem.metric.endswith("chebyshev"):
        return max(int(gap + 0.5) for gap in gaps) if problem.metric.startswith("rounded") else max(gaps)
    if problem.metric == "geo":
        q1 = math.cos(_radians(ay) - _radians(by))
        q2 = math.cos(_radians(ax) - _radians(bx))
        q3 = math.cos(_radians(ax) + _radians(bx))
        return int(6378.388 * math.acos(min(1, 0.5 * ((1 + q1) * q2 - (1 - q1) * q3))) + 1)
    if problem.metric == "great-circle":
        north, east = math.radians(ax - bx), math.radians(ay - by)
        rings = math.cos(math.radians(ax)) * math.cos(math.radians(bx))
        return (
            2 * 6371.0088 * math.asin(math.sqrt(math.sin(north / 2) ** 2 + rings * math.sin(east / 2) ** 2))
        )
    squared = sum(gap**2 for gap in gaps)
    if problem.metric == "att":
        exact = math.sqrt(squared / 10)
        return int(exact + 0.5) + (int(exact + 0.5) < exact)
    straight = math.sqrt(squared)
    return {"rounded": int(straight + 0.5), "ceiling": math.ceil(straight), "euclidean": straight}[
        problem.metric
    ]


def tour_length(problem, tour):
    tour = list(tour)
    assert sorted(tour) == list(range(problem.cities)), "not a tour"
    stops = tour if problem.open_path else tour + tour[:1]
    if problem.fixed_edges is not None:
        used = set(itertools.pairwise(stops))
        if problem.matrix is None or (problem.matrix == problem.matrix.T).all():
            used |= {(b, a) for a, b in used}
        assert used >= set(map(tuple, problem.fixed_edges.tolist())), "a fixed edge is missing"
    return math.fsum(distance(problem, a, b) for a, b in zip(stops, stops[1:], strict=False))


def shortest_length(problem):
    """By branch and bound. It is infinite if missing edges allow no route."""
    cities, best = range(problem.cities), math.inf
    table = [[distance(problem, a, b) if a != b else 0.0 for b in cities] for a in cities]
    nearest_first = [sorted(cities, key=row.__getitem__) for row in table]
    seen = {}

    def extend(city, left, length):
        nonlocal best
        if length >= min(best, seen.get((city, left), math.inf)):
            return
        seen[city, left] = length
        if not left and problem.end in (None, city):
            best = min(best, length + (0 if problem.open_path else table[city][0]))
        for other in nearest_first[city]:
            if left >> other & 1:
                extend(other, left ^ 1 << other, length + table[city][other])

    for first in [0] if not problem.open_path else cities if problem.start is None else [problem.start]:
        extend(first, (1 << problem.cities) - 1 ^ 1 << first, 0.0)
    return best


def _route_length(problem, route):
    stops = [problem.depot, *route, problem.depot]
    return math.fsum(distance(problem.stops, a, b) for a, b in zip(stops, stops[1:], strict=False))


def _keeps_limits(problem, route):
    light = math.fsum(problem.demands[list(route)]) <= problem.capacity * (1 + 1e-12)
    return light and _route_length(problem, route) <= (problem.longest_route or math.inf) * (1 + 1e-12)


def routes_length(problem, routes):
    served = sorted([problem.depot, *(stop for route in routes for stop in route)])
    assert served == list(range(len(problem.demands))), "not every customer once"
    assert all(_keeps_limits(problem, route) for route in routes), "a route passes a limit"
    assert len(routes) <= (problem.vehicles or math.inf), "too many routes"
    return math.fsum(_route_length(problem, route) for route in routes)


def shortest_routes_length(problem):
    """Over every order of every set of customers, and every partition into such sets."""
    customers = frozenset(range(len(problem.demands))) - {problem.depot}
    single = {}
    for size in range(1, len(customers) + 1):
        for chosen in itertools.combinations(customers, size):
            if math.fsum(problem.demands[list(chosen)]) <= problem.capacity * (1 + 1e-12):
                best = min(itertools.permutations(chosen), key=lambda route: _route_length(problem, route))
                if _keeps_limits(problem, best):
                    single[frozenset(chosen)] = _route_length(problem, best)

    @functools.cache
    def cover(left, vehicles):
        if not left or not vehicles:
            return math.inf if left else 0.0
        fitting = [route for route in single if min(left) in route and route <= left]
        return min((single[route] + cover(left - route, vehicles - 1) for route in fitting), default=math.inf)

    return cover(customers, problem.vehicles or len(customers))


def assignment_cost(problem, assignment):
    """In Python's numbers, so whole ones are exact."""
    flows, distances = (
        [[int(each) if each.is_integer() else each for each in row] for row in matrix.tolist()]
        for matrix in (problem.flows, problem.distances)
    )
    assert sorted(assignment) == list(range(len(flows))), "not every location once"
    placed = list(enumerate(assignment))
    return sum(flows[a][b] * distances[here][there] for a, here in placed for b, there in placed)


def least_assignment_cost(problem):
    return min(assignment_cost(problem, each) for each in itertools.permutations(range(len(problem.flows))))


def _jobs_of(problem):
    operations = zip(
        problem.jobs.tolist(), problem.machines.tolist(), problem.durations.tolist(), strict=True
    )
    return [[each[1:] for each in own] for _, own in itertools.groupby(operations, lambda each: each[0])]


def makespan(problem, starts):
    busy = {}
    for job, own in zip(_jobs_of(problem), starts, strict=True):
        free = 0
        for (machine, duration), start in zip(job, own, strict=True):
            assert start >= free - 1e-9, "an operation starts before its job is ready"
            busy.setdefault(machine, []).append((start, free := start + duration))
    for spans in busy.values():
        assert all(a[1] <= b[0] + 1e-9 for a, b in itertools.pairwise(sorted(spans))), (
            "a machine has two at once"
        )
    return max(end for spans in busy.values() for _, end in spans)


def least_makespan(problem):
    """Over every order in which the operations could be started."""
    jobs = _jobs_of(problem)

    def changed(values, index, value):
        return (*values[:index], value, *values[index + 1 :])

    @functools.cache
    def finish(done, job_free, machine_free):
        ends = []
        for job, step in enumerate(done):
            for machine, duration in jobs[job][step : step + 1]:
                end = max(job_free[job], machine_free[machine]) + duration
                ends.append(
                    finish(
                        changed(done, job, step + 1),
                        changed(job_free, job, end),
                        changed(machine_free, machine, end),
                    )
                )
        return min(ends, default=max(job_free))

    return finish((0,) * len(jobs), (0,) * len(jobs), (0,) * (int(problem.machines.max()) + 1))
