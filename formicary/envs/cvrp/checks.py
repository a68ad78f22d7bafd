"""Refusing demands and limits that no routes could meet, and routes that do not meet them."""

import math
from typing import Any

import numpy as np

from formicary.core.checks import Array, InputError
from formicary.envs.cvrp.routes import Routes
from formicary.envs.tsp.checks import as_numbers
from formicary.envs.tsp.problem import TSP

MAX_CUSTOMERS = 1_000_000


def checked_demands(values: Any, stops: TSP, depot: int) -> Array:
    """The depot's may be left out."""
    demands = as_numbers(values, "demands") + 0.0
    if demands.shape == (stops.cities - 1,):
        demands = np.insert(demands, depot, 0)
    if demands.shape != (stops.cities,):
        raise InputError(f"there are {stops.cities} stops, but the demands have the shape {demands.shape}")
    for stop in np.flatnonzero(~((demands >= 0) & (demands < math.inf)))[:1]:
        raise InputError(
            f"the demand of {stops.label(stop)} is {demands[stop]:g}, but must be finite and not negative"
        )
    if demands[depot]:
        raise InputError(f"the depot, {stops.label(depot)}, has a demand of {demands[depot]:g} and not 0")
    return demands


def fewest_vehicles(demands: Array, capacity: float) -> int:
    """A lower bound: by the whole demand, and by the customers of whom no two can share a vehicle."""
    return max(1, math.ceil(demands.sum() / capacity), int(np.count_nonzero(demands > capacity / 2)))


def refuse_impossible(problem: Any) -> None:
    stops, demands, fleet = problem.stops, problem.demands, problem.fleet
    for stop in np.flatnonzero(demands > fleet.capacity)[:1]:
        raise InputError(
            f"the demand of {stops.label(stop)}, {demands[stop]:.15g}, "
            f"is above the capacity of {problem.capacity:.15g}"
        )
    if (needed := fewest_vehicles(demands, fleet.capacity)) > fleet.vehicles:
        raise InputError(
            f"too few vehicles: these demands, {demands.sum():.15g} in all, need at least {needed} "
            f"of capacity {problem.capacity:.15g}, and not {fleet.vehicles}"
        )
    if problem.longest_route is not None:
        trips = np.add(*problem.depot_legs())
        trips[problem.depot] = 0
        for stop in np.flatnonzero(trips > fleet.longest_route)[:1]:
            trip = f"is {trips[stop]:.10g} long" if trips[stop] < fleet.penalty else "has a missing edge"
            raise InputError(
                f"the trip to {stops.label(stop)} and back {trip}, "
                f"but the longest route is {problem.longest_route:.10g}"
            )


def routes_in(problem: Any, listed: Any) -> Routes:
    """From lists of zero-based stops, which may begin or end with the depot and must be feasible."""
    try:
        arrays = [np.asarray(route) for route in listed]
    except TypeError, ValueError:
        arrays = [np.zeros(())]
    if any(route.ndim != 1 or (route.size and route.dtype.kind not in "iu") for route in arrays):
        raise InputError("routes must be lists of whole numbers, one list for each vehicle")
    for number, route in enumerate(arrays, 1):
        for stop in route[(route < 0) | (route > problem.customers)][:1]:
            raise InputError(f"route {number} has the stop {stop}, and there is none such")
        if problem.depot in route[1:-1]:
            raise InputError(f"route {number} passes the depot; make two routes of it")
    customers = (route[route != problem.depot] for route in arrays)
    routes = Routes.of_lists(problem, filter(len, customers))
    refuse_infeasible(routes)
    return routes


def refuse_infeasible(routes: Routes) -> None:
    problem = routes.problem
    visits = np.bincount(routes.tour, minlength=problem.customers + 1)
    visits[problem.depot] = 1
    for stop in np.flatnonzero(visits != 1)[:1]:
        raise InputError(f"{problem.stops.label(stop)} is served {visits[stop]} times, and not once")
    for entry in np.flatnonzero(routes.legs >= problem.fleet.penalty)[:1]:
        raise InputError(f"route {routes.numbers[entry] + 1} uses a missing edge")
    for route in np.flatnonzero(routes.broken)[:1]:
        load, length = routes.loads[route], routes.lengths[route]
        raise InputError(
            f"route {route + 1} carries {load:.15g}, which is above the capacity of {problem.capacity:.15g}"
            if load > problem.fleet.capacity
            else f"route {route + 1} is {length:.10g} long, above the limit of {problem.longest_route:.10g}"
        )
    if len(routes) > problem.fleet.vehicles:
        raise InputError(f"there are {len(routes)} routes, but only {problem.vehicles} vehicles")
