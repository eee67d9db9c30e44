"""Pictures of what the policy is doing, for rviz and for animations."""

from PIL import Image, ImageDraw

from mico_env.specs import ActionSpec
from mico_interfaces.msg import Decision

BACKGROUND = (28, 30, 36)
TEXT = (225, 225, 225)
BAR = (110, 130, 165)
CHOSEN = (255, 170, 50)
SHOWN_RANGE = 0.05  # of Q below the best action


def q_chart(decision: Decision, actions: ActionSpec, width: int, height: int) -> Image.Image:
    """A bar and a figure for each action's value, the chosen one in orange."""
    chart = Image.new("RGB", (width, height), BACKGROUND)
    draw = ImageDraw.Draw(chart)
    row = height / actions.size
    for action, value in enumerate(decision.q_values):
        length = (width - 76) * max(1 - (max(decision.q_values) - value) / SHOWN_RANGE, 0.02)
        colour = CHOSEN if action == decision.action else BAR
        middle = (action + 0.5) * row
        draw.text((4, middle), actions.name_of(action), TEXT, anchor="lm")
        draw.rectangle((36, middle - 0.3 * row, 36 + length, middle + 0.3 * row), colour)
        draw.text((width - 4, middle), f"{value:.3f}", TEXT, anchor="rm")
    return chart
