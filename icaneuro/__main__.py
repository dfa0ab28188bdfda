import sys

from icaneuro.cli import main

sys.exit(main())
