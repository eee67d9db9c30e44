"""Pictures of what the policy is doing, for rviz and for animations."""

from PIL import Image, ImageDraw

from mico_env import actions
from mico_interfaces.msg import Decision

BACKGROUND, TEXT, BAR, CHOSEN = (28, 30, 36), (225, 225, 225), (110, 130, 165), (255, 170, 50)
SHOWN_RANGE = 0.05  # of Q below the best action


def q_chart(decision: Decision, width: int, height: int) -> Image.Image:
    """A bar and a figure for each action's value, the chosen one in orange."""
    chart = Image.new("RGB", (width, height), BACKGROUND)
    draw, row = ImageDraw.Draw(chart), height / actions.COUNT
    for action, (name, value) in enumerate(zip(actions.NAMES, decision.q_values, strict=True)):
        length = (width - 76) * max(1 - (max(decision.q_values) - value) / SHOWN_RANGE, 0.02)
        colour, middle = CHOSEN if action == decision.action else BAR, (action + 0.5) * row
        draw.text((4, middle), name, TEXT, anchor="lm")
        draw.rectangle((36, middle - 0.3 * row, 36 + length, middle + 0.3 * row), colour)
        draw.text((width - 4, middle), f"{value:.3f}", TEXT, anchor="rm")
    return chart
