"""From files and Python objects to a TSP, and from a route to a file."""
