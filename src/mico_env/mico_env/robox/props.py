"""Props: what a task puts on the table besides the cell's object."""

from typing import Literal, NamedTuple

from mico_description.vectors import Vector

MAX_PROPS = 5
FLAT = 0.002  # m: a prop that is no higher is a mark on the table


class Prop(NamedTuple):
    """A `loose` prop is a free body. A `drawn` one is only seen, and must be listed last.

    The `framed` and `hinged` ones make up one fixture, placed by the foot of its upright hinge. They must be listed
    first. The hinge opens clockwise, seen from above.
    """

    shape: int  # of `shapes`, but no hull
    size: Vector  # m
    shade: float
    mount: Literal["loose", "framed", "hinged", "drawn"]
    offset: Vector = (0.0, 0.0, 0.0)  # of its centre from where it is placed
    mass: float = 0.05  # kg


class Furniture(NamedTuple):
    props: tuple[Prop, ...] = ()
    is_object_solid: bool = True  # else it floats where it is put, and the hand passes through it

    @property
    def has_fixture(self) -> bool:
        return any(prop.mount in ("framed", "hinged") for prop in self.props)

    @property
    def has_hinge(self) -> bool:
        return any(prop.mount == "hinged" for prop in self.props)
