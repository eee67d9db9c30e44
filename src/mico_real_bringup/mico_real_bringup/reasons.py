"""The reasons for a halt or a refusal that other nodes tell apart."""

BY_USER = "the user stopped it"
DONE = "its work is done"
LOST_CUBE = "the cube is lost: put it back in its area"
NOT_READY = "not ready yet"  # in a refusal to arm: waiting may mend it
