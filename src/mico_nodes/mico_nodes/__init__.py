"""The nodes of the graph, which is the same on every back end."""
