"""The arm's URDF, expanded from the xacro."""

from pathlib import Path

import xacro

XACRO = Path(__file__).parent / "urdf" / "mico.urdf.xacro"


def robot_description(**arguments: str) -> str:
    """Return the URDF. `arguments` are those declared at the top of the xacro."""
    return str(xacro.process_file(str(XACRO), mappings=arguments).toxml())
