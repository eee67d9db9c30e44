"""Soft-edged convex shapes on a float32 canvas.

A shape is the sum of three projected half-axes (a box), or of a half-axis and an ellipse (a cylinder).
Either is close to an intersection of four slabs, so one branch-free loop paints them all.
"""

import math

import numpy as np

from mico_description.compiled import compiled
from mico_description.vectors import Array

Pair = tuple[float, float]
Slab = tuple[float, float, float]  # unit normal and half-width
f32 = np.float32


@compiled
def _half_width(x: float, y: float, a: Pair, b: Pair, c: Pair, is_round: bool) -> float:
    along_a = x * a[0] + y * a[1]
    along_b = x * b[0] + y * b[1]
    section = math.sqrt(along_a**2 + along_b**2) if is_round else abs(along_a) + abs(along_b)
    return section + abs(x * c[0] + y * c[1])


@compiled
def _slab(edge: Pair, a: Pair, b: Pair, c: Pair, is_round: bool) -> Slab:
    length = math.sqrt(edge[0] ** 2 + edge[1] ** 2)
    x, y = (-edge[1] / length, edge[0] / length) if length > 1e-6 else (1.0, 0.0)
    return x, y, _half_width(x, y, a, b, c, is_round)


@compiled
def paint(
    canvas: Array, center: Pair, a: Pair, b: Pair, c: Pair, is_round: bool, shade: float, sheen: float, blur: float
) -> None:
    """Paint a box with half-axes a, b, c, or a cylinder along c. `sheen` brightens one side and darkens the other."""
    reach_x = _half_width(1.0, 0.0, a, b, c, is_round) + blur / 2
    reach_y = _half_width(0.0, 1.0, a, b, c, is_round) + blur / 2
    height, width = canvas.shape
    left = int(max(center[0] - reach_x + 0.5, 0.0))
    right = int(min(center[0] + reach_x + 0.5, width))
    top = int(max(center[1] - reach_y + 0.5, 0.0))
    bottom = int(min(center[1] + reach_y + 0.5, height))
    if left >= right or top >= bottom:
        return
    right = min(left + (right - left + 7) // 8 * 8, width)  # whole SIMD lanes
    one = _slab(c, a, b, c, is_round)
    if is_round:
        x = one[0]
        y = one[1]
        two = _slab((x, y), a, b, c, True)
        three = _slab((x + y, y - x), a, b, c, True)
        four = _slab((x - y, y + x), a, b, c, True)
    else:
        two = _slab(a, a, b, c, False)
        three = four = _slab(b, a, b, c, False)
    sharpness = f32(1 / blur)
    slope = f32(sheen / max(one[2], 1.0))
    base = f32(shade)
    first_x = f32(left + 0.5 - center[0])
    for row in range(top, bottom):
        dy = f32(row + 0.5 - center[1])
        line = canvas[row, left:right]
        for index in range(len(line)):
            dx = first_x + f32(np.int32(index))
            across = f32(one[0]) * dx + f32(one[1]) * dy
            inside = min(
                f32(one[2]) - abs(across),
                f32(two[2]) - abs(f32(two[0]) * dx + f32(two[1]) * dy),
                f32(three[2]) - abs(f32(three[0]) * dx + f32(three[1]) * dy),
                f32(four[2]) - abs(f32(four[0]) * dx + f32(four[1]) * dy),
            )
            cover = min(max(f32(0.5) + inside * sharpness, f32(0)), f32(1))
            line[index] += cover * (base + slope * across - line[index])
