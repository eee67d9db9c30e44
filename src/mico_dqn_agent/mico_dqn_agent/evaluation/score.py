"""The result of a number of episodes."""

import math
import statistics
from collections.abc import Sequence
from typing import Any


def wilson_interval(successes: int, episodes: int, z: float = 1.96) -> tuple[float, float]:
    middle = successes + z**2 / 2
    spread = z * math.sqrt(successes * (episodes - successes) / episodes + z**2 / 4)
    return max((middle - spread) / (episodes + z**2), 0.0), min((middle + spread) / (episodes + z**2), 1.0)


def score(successes: Sequence[bool], steps: Sequence[int], steps_per_second: float) -> dict[str, Any]:
    """What `--json` prints."""
    return {
        "episodes": len(successes),
        "successes": sum(successes),
        "interval_95": [round(end, 3) for end in wilson_interval(sum(successes), len(successes))],
        "median_steps": statistics.median(steps),
        "steps_per_second": round(steps_per_second, 1),
    }


def describe(result: dict[str, Any]) -> str:
    low, high = result["interval_95"]
    verb = "Lifted" if result.get("task", "lift") == "lift" else "Succeeded in"
    of_trials = ""
    if "interventions" in result:
        of_trials = f", median lift {result['median_lift_seconds'] or 0:.0f} s, {result['interventions']} interventions"
    return (
        f"{verb} {result['successes']} of {result['episodes']} (95 % interval {100 * low:.0f} to {100 * high:.0f} %), "
        f"median {result['median_steps']:g} steps, {result['steps_per_second']:,.0f} steps/s{of_trials}"
    )
