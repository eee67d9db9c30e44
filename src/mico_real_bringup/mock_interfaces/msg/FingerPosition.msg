# Turns of each motor: 0 is open, about 6800 closed.
float32 finger1
float32 finger2
float32 finger3
