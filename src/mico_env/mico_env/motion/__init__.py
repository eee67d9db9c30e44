"""Where the arm may go, how it gets there, and the oracles that know the way."""
