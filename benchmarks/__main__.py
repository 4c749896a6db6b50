"""Run one benchmark by name. Each module here lists its own in `CASES`."""

import importlib
import sys
from pathlib import Path

modules = [importlib.import_module(path.stem) for path in sorted(Path(__file__).parent.glob("[!_]*.py"))]
cases = {name: case for module in modules for name, case in getattr(module, "CASES", {}).items()}
if len(sys.argv) != 2 or sys.argv[1] not in cases:
    summaries = [f"  {name:24}{(case.__doc__ or '').partition(chr(10))[0]}" for name, case in cases.items()]
    sys.exit("\n".join(["Usage: ./run benchmark NAME", *summaries]))
cases[sys.argv[1]]()
