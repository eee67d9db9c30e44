"""The simulated back ends, and the ways to start the graph on them."""
