"""Between the graph's back-end topics and the Kinova driver."""
