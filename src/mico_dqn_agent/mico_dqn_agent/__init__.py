"""The deep Q-network: training, the run folder, and `Policy`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mico_dqn_agent.inference.policy import Policy

__all__ = ["Policy"]


def __getattr__(name: str) -> Any:
    if name != "Policy":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mico_dqn_agent.inference.policy import Policy  # late, so that `mico --help` does not wait for torch

    return Policy
