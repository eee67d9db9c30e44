import sys

from mico_dqn_agent.cli import main

sys.exit(main())
