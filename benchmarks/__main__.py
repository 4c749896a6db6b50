"""Run one benchmark by name. Each module here lists its own in `CASES`."""

import importlib
import inspect
import sys
from pathlib import Path

modules = [importlib.import_module(path.stem) for path in sorted(Path(__file__).parent.glob("[!_]*.py"))]
cases = {name: case for module in modules for name, case in getattr(module, "CASES", {}).items()}
chosen, options = cases.get(sys.argv[1]) if sys.argv[1:] else None, sys.argv[2:]
if chosen is None or (options and not inspect.signature(chosen).parameters):
    summaries = [f"  {name:24}{(case.__doc__ or '').partition(chr(10))[0]}" for name, case in cases.items()]
    sys.exit("\n".join(["Usage: ./run benchmark NAME", *summaries]))
chosen(*options)
