"""The reasons for a halt that other nodes tell apart."""

BY_USER = "the user stopped it"
DONE = "its work is done"
LOST_CUBE = "the cube is lost: put it back in its area"
