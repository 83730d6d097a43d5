import sys

from impulse.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
