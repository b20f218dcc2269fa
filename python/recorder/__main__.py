"""Records each case file named on the command line."""

import argparse
from pathlib import Path

from recorder.oracle import Oracle
from recorder.recording import record

parser = argparse.ArgumentParser(prog="recorder", description=__doc__)
parser.add_argument("files", nargs="+", type=Path, help="*.cases files; answers go to ../recorded")
parser.add_argument("--again", action="store_true", help="also ask about cases that have an answer")
parser.add_argument("--master", default="local[2]")
options = parser.parse_args()

oracle = Oracle(options.master)
for file in options.files:
    print(record(oracle, file, again=options.again), flush=True)
