import sys

from mico_dqn_agent.cli import command

sys.exit(command())
