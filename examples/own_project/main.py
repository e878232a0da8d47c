"""plygym's command line, with this project's variant and agent in it.

python main.py bench lakes/Lake-v0 chequered chequered:step=3 hunt-random density
"""

import agents  # noqa: F401
import envs  # noqa: F401
from plygym.cli import main

main()
