import sys

from drivelab.cli import main

sys.exit(main())
