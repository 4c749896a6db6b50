"""From model files to a compiled Stan program."""

import hashlib
import logging
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from pathlib import Path

import jinja2

from latentbold.core.errors import InputError
from latentbold.core.toolchain import activate_compiler, cached, cmdstan
from latentbold.models.engine.failures import stan_failure
from latentbold.models.spec.card import BUILT_IN, CALL, Card, built_in, read_card
from latentbold.paths import WORKFLOW

ENGINE = WORKFLOW / "stan/engine"
# Our indices are right by construction. CmdStan's own switch for this would rebuild a file inside its installation.
MAKE_OPTIONS = {"CXXFLAGS_PROGRAM": "-DSTAN_NO_RANGE_CHECKS"}
MIXING = re.compile(
    r"mean|sum|prod|sd|variance|quantile|cumulative_sum|(log_)?softmax|(columns_)?dot_(product|self)|norm[12]"
    r"|(squared_)?distance|sort_\w+|rank|reverse|head|tail|segment|append_row|\w+_(lu?p[dm]f|lc?cdf|cdf)"
)
"""Stan's functions in which one entry of a vector affects the result for another."""
MIXING_ALONE = ("max", "min", "log_sum_exp")
"""These do so when they have one argument."""
SIZE = r"\b(?:rows|size|num_elements)\s*\((?:[^()]|\([^()]*\))*\)"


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


@cache
def _built_in_cards() -> list[Card]:
    return list(map(read_card, built_in()))


@cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(ENGINE), trim_blocks=True, lstrip_blocks=True)
    return templates.get_template("program.stan")


def family_cards(card: Card) -> list[Card]:
    """The models that share this one's program."""
    if card.files[0].parent != BUILT_IN:
        return [card]
    return [other for other in _built_in_cards() if other.family == card.family]


def program_source(card: Card) -> str:
    """The whole Stan program for this model's family."""
    return _template().render(cards=family_cards(card), learns=bool(card.states), computations=list(Computation))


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
    require_entrywise(card)


def require_entrywise(card: Card) -> None:
    """Refuse a function that mixes entries. They belong to any trials, options and people, in no fixed order."""
    called = [name for name in (*card.fitted_functions, *card.latents) if name in card.functions]
    waiting = [(name, frozenset(card.arguments[name])) for name in called]
    seen = set(waiting)
    while waiting:
        name, given = waiting.pop()
        body = card.functions[name].partition("{")[2]
        sizes = [SIZE, *(rf"\b{size}\b" for size in re.findall(rf"\bint\s+(\w+)\s*=\s*{SIZE}", body))]
        body = re.sub("|".join(sizes), "#", body)
        # A helper may also get a short vector made of one trial's numbers, with which it can do anything.
        vectors = {*given, *re.findall(r"\b(?:vector|array)\s*\[\s*#\s*\]\s*(?:real\s+|int\s+)?(\w+)", body)}
        vector = rf"\b(?:{'|'.join(sorted(vectors))})\b"
        body = re.sub(r"\[\s*1?\s*:\s*#?\s*\]", "", body)
        if found := re.search(rf"{vector}\s*(\[(?!\s*[A-Za-z]\w*\s*\])[^\]]*\]|'\s*\*)", body):
            raise _mixes(card, name, found[0].replace("#", "rows(...)"))
        for call in CALL.finditer(body):
            function, arguments = call[1], _arguments(body[call.end() :])
            whole = [bool(re.search(rf"{vector}(?!\s*[\[(])", argument)) for argument in arguments]
            if any(whole) and function in card.functions:
                passed = frozenset(x for x, is_whole in zip(card.arguments[function], whole, strict=False) if is_whole)
                if passed and (function, passed) not in seen:
                    seen.add((function, passed))
                    waiting.append((function, passed))
            elif any(whole) and (MIXING.fullmatch(function) or (function in MIXING_ALONE and len(whole) == 1)):
                raise _mixes(card, name, f"{function}(...)")


def _arguments(code: str) -> list[str]:
    """The arguments of a call, from the code after its opening bracket."""
    arguments, depth = [""], 0
    for sign in code:
        depth += (sign in "([{") - (sign in ")]}")
        if depth < 0:
            break
        if sign == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += sign
    return arguments


def _mixes(card: Card, function: str, code: str) -> InputError:
    return InputError(
        f"{card.files[0]}: in `{function}`, `{code}` mixes the entries of a vector. They belong to different trials, "
        "options and participants, in no fixed order, so each must be treated alone. Give a mean or a total as a "
        "column or under `task.constants`, and keep history in a state. The softmax over options is applied for you."
    )


def compiled(source: str, say: Callable[[str], None] = print) -> Path:
    """The executable for a program. It is kept in the user's cache, so each program is compiled once."""
    key = hashlib.sha256(f"{source}{cmdstan()}{MAKE_OPTIONS}{stan_version()}".encode()).hexdigest()[:20]

    def build(executable: Path) -> None:
        say("compiling a Stan program, which takes a minute or two, once")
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
