"""Episodes on a physical arm, where nothing tells the cube's true pose."""
