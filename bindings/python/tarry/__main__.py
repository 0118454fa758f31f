"""The command line: python -m tarry prepare [ARCHITECTURE...]"""

import argparse
import sys

import tarry


def main() -> None:
    parser = argparse.ArgumentParser("python -m tarry")
    commands = parser.add_subparsers(dest="command", required=True)
    prepare = commands.add_parser("prepare", help="build the GPU interpreter into the disk cache")
    prepare.add_argument(
        "architectures", nargs="*", metavar="ARCHITECTURE", help="such as sm_90; by default, this machine's"
    )
    architectures = parser.parse_args().architectures
    try:
        if not architectures and len(tarry.devices()) == 1:
            sys.exit("prepare: this machine has no GPU, so name an architecture, such as sm_90")
        for architecture in architectures or [None]:
            tarry.prepare(architecture)
    except (OSError, RuntimeError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
