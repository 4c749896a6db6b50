"""From model files to a compiled Stan program."""

import hashlib
import logging
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path

from latentbold.core.errors import InputError
from latentbold.core.toolchain import activate_compiler, cached, cmdstan
from latentbold.models.engine.failures import stan_failure
from latentbold.models.spec.card import BUILT_IN, Card, built_in, read_card
from latentbold.paths import WORKFLOW

ENGINE = WORKFLOW / "stan/engine"
# Our indices are right by construction. CmdStan's own switch for this would rebuild a file inside its installation.
MAKE_OPTIONS = {"CXXFLAGS_PROGRAM": "-DSTAN_NO_RANGE_CHECKS"}


class Computation(IntEnum):
    """What a program is to put in its `result`. The Stan code gets a constant of the same name for each."""

    SAMPLE = 0
    """Nothing: the program only samples the posterior."""
    LOG_LIKELIHOOD = 1
    LATENTS = 2
    RESPONSES = 3
    """Simulated responses. A learner follows the real history, one step ahead."""
    REPLAY = 4
    """The choices and outcomes of a simulated learner who follows its own history."""
    ACCURACY = 5
    """That learner's mean probability of choosing the option that pays best."""

    @property
    def replays(self) -> bool:
        return self in (Computation.REPLAY, Computation.ACCURACY)

    @property
    def simulates(self) -> bool:
        return self is Computation.RESPONSES or self.replays


def family_cards(card: Card) -> list[Card]:
    """The models that share this one's program."""
    if card.files[0].parent != BUILT_IN:
        return [card]
    return [other for other in map(read_card, built_in()) if other.family == card.family]


def program_source(card: Card) -> str:
    """The whole Stan program for this model's family."""
    import jinja2

    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(ENGINE), trim_blocks=True, lstrip_blocks=True)
    template = templates.get_template("program.stan")
    return template.render(cards=family_cards(card), learns=bool(card.states), computations=list(Computation))


def check_syntax(card: Card) -> None:
    """Refuse a user's model file that Stan cannot read, with Stan's message on the user's own line."""
    if card.files[0].parent == BUILT_IN:
        return
    own = card.files[0].read_text(encoding="utf-8-sig")
    inherited = [
        source for name, source in card.functions.items() if not re.search(rf"\w\s+{name}\s*\([^()]*\)\s*{{", own)
    ]
    alone = "\n".join([own, (ENGINE / "helpers.stan").read_text(encoding="utf-8"), *inherited])
    attempts = {
        "own.stanfunctions": (alone, card.files[0]),
        "whole.stan": (program_source(card), "the generated program"),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, (text, shown) in attempts.items():
            Path(folder, name).write_text(text, encoding="utf-8")
            command = [str(cmdstan() / "bin/stanc"), f"--filename-in-msg={shown}", name]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if done.returncode < 0:
                raise stan_failure(f"check {card.files[0]}", done.returncode, done.stderr, folder)
            if done.returncode:
                hint = "" if shown == card.files[0] else "\nThe functions that we call must take and return vectors."
                raise InputError(f"{card.files[0]} does not compile.\n{done.stderr.strip()}{hint}")


def compiled(source: str, say: Callable[[str], None] = print) -> Path:
    """The executable for a program. It is kept in the user's cache, so each program is compiled once."""
    key = hashlib.sha256(f"{source}{cmdstan()}{MAKE_OPTIONS}{stan_version()}".encode()).hexdigest()[:20]

    def build(executable: Path) -> None:
        say("compiling a Stan program, which takes about a minute, once")
        _compile(source, executable)

    return cached(f"stan-{key}", build)


def _compile(source: str, executable: Path) -> None:
    import cmdstanpy

    cmdstanpy.utils.get_logger().setLevel(logging.CRITICAL)
    activate_compiler()
    # Built apart and renamed when whole, so that a killed build does no harm.
    with tempfile.TemporaryDirectory() as build, tempfile.TemporaryDirectory(dir=executable.parent) as staging:
        file = Path(build, "program.stan")
        file.write_text(source, encoding="utf-8")
        try:
            built = cmdstanpy.compile_stan_file(file, stanc_options={"O1": True}, cpp_options=MAKE_OPTIONS)
        except (ValueError, RuntimeError) as error:
            raise stan_failure("compile its program", None, str(error), build) from None
        Path(shutil.copy(built, staging)).replace(executable)


def stan_version() -> str:
    """What the compiler calls itself, such as `stanc3 v2.39.0 (Unix)`."""
    return subprocess.run([cmdstan() / "bin/stanc", "--version"], capture_output=True, text=True, check=True).stdout
