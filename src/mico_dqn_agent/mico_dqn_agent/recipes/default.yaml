# The fields' own defaults; `mico train --help` lists them.
