import sys

from facetrail.cli import main

sys.exit(main())
