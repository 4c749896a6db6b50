"""Runs in the `ants` environment, where latentbold is not installed: one ANTs command per line of input."""

import json
import os
import sys

if __name__ == "__main__":
    import ants

    # ANTs prints to standard output, so keep a private copy of it for the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        program, *arguments = json.loads(line)
        print(getattr(ants.lib, program)(arguments), file=replies, flush=True)
