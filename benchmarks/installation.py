"""What a new user does, outside the checkout and with none of its environment."""

import os
import re
import shutil
import sys
import time
from pathlib import Path

from _common import ROOT, cpu_seconds, shared
from _studies import SCRATCH, require_same_numbers, run

from latentbold.core.results import read_result


def _as_user(script: str, folder: Path) -> str:
    """Run shell lines that see our Python, but not our packages, compiler or CmdStan."""
    folder.mkdir(parents=True, exist_ok=True)
    kept = [
        f"{k}={v}" for k, v in os.environ.items() if re.search(r"^(HOME|LANG|XDG_.*|PIP_.*)$|CERT|CA_|PROXY", k.upper())
    ]
    lent = Path(SCRATCH.name, "bin")
    lent.mkdir(exist_ok=True)
    if not (lent / "python3").exists():
        (lent / "python3").symlink_to(sys.executable)
    return run("env", "-i", *kept, f"PATH={lent}:/usr/bin:/bin", "bash", "-ec", script, cwd=folder)


def _demo(name: str, requirement: str) -> Path:
    home = Path(SCRATCH.name, name)
    _as_user(f"python3 -m venv env; env/bin/pip install '{requirement}'; env/bin/latentbold init 'my demo'", home)
    start = time.monotonic()
    _, seconds = cpu_seconds(
        lambda: _as_user(". env/bin/activate; cd 'my demo'; latentbold check; snakemake --cores 2", home)
    )
    ranking = read_result(home / "my demo/results/comparison/ranking.tsv")
    winners = set(ranking["model"][ranking["winner"]])
    assert winners == {"M5"} and (home / "my demo/results/report.html").exists(), winners
    print(f"From {name}: M5 wins, after {time.monotonic() - start:.0f} s and {seconds:.0f} CPU s.", flush=True)
    return home / "my demo/results"


def install() -> None:
    """Install from a built wheel and from a git URL, and run the whole demo with each."""
    build = Path(SCRATCH.name, "build")
    _as_user(f"python3 -m venv env; env/bin/pip wheel --no-deps '{ROOT}'", build)
    from_wheel = _demo("wheel", str(next(build.glob("*.whl"))))
    require_same_numbers(_demo("git", f"git+{ROOT.as_uri()}"), from_wheel)


def tutorial() -> None:
    """Follow docs/tutorial.md in an empty folder: run each command, and write each file that it shows."""
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    script = []
    for name, language, text in re.findall(r"(?:`([\w./]+)`:\n\n)?```(\w+)\n(.*?)```", page, re.DOTALL):
        script += [text] if language == "sh" else [f"cat >{name} <<'END'\n{text}END\n"] if name else []
    home = Path(SCRATCH.name, "tutorial")
    # What the page's first section asks the reader to have at hand.
    shutil.copytree(shared("data/srndna"), home / "srndna")
    shutil.copy(
        os.environ.get("AGE_GROUPS") or shared("data/srndna/participant_L3_47.csv"), home / "participant_L3_47.csv"
    )
    run("git", "clone", ROOT, home / "latentbold", cwd=home)
    _, seconds = cpu_seconds(lambda: _as_user("".join(script), home))
    for name in ("comparison/ranking", "fits/inequity/diagnostics", "fits/norm/diagnostics", "recovery/parameters"):
        print(read_result(home / f"ultimatum/results/{name}.tsv").to_string(index=False), end="\n\n")
    assert (home / "ultimatum/results/report.html").exists()
    print(f"The tutorial works, in {seconds:.0f} CPU s.")


CASES = {"install": install, "tutorial": tutorial}
