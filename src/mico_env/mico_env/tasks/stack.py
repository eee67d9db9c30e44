"""Put the cube on a black one of its size, and let go."""

from mico_env.cell import Cell
from mico_env.robox.props import Furniture, Prop
from mico_env.shapes import BOX
from mico_env.tasks.place import Place


class Stack(Place):
    """Its points are the two cubes."""

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        size = cell.object.size
        self.furniture = Furniture((Prop(BOX, size, 0.02, "loose", mass=cell.object.mass),))
        self.within = min(size[:2]) / 2
        self._goal_height = cell.rest_height
        self._rise = (0, 0, size[2])
