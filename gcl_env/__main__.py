import sys

from gcl_env.cli import main

sys.exit(main())
