"""A model file: a YAML header in its first comment, then pure Stan functions whose arguments are matched by name."""

import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import yaml
from pydantic import ValidationError

from latentbold.core.errors import InputError, unknown
from latentbold.core.settings import Settings
from latentbold.paths import WORKFLOW

BUILT_IN = WORKFLOW / "stan/models"
COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
CALL = re.compile(r"\b(\w+)\s*\(")
SIGNATURE = re.compile(r"(\w+)\s*\(([^()]*)\)\s*$")


class Header(Settings):
    """What a model file declares. A bound or fixed value may be `worst`, `best`, `midpoint` or `neutral_outcome`."""

    summary: str = ""
    extends: str | None = None
    parameters: dict[str, tuple[float | str, float | str]] = {}  # noqa: RUF012
    fixed: dict[str, float | str] = {}  # noqa: RUF012
    inverse_temperature: str | None = None
    response_sd: str | None = None
    states: list[str] = []  # noqa: RUF012
    shared_states: bool = False
    latents: list[str] = []  # noqa: RUF012


@dataclass(frozen=True)
class Card:
    """A parsed model file, with what it inherits."""

    files: tuple[Path, ...]
    """The file itself, then those that it extends."""
    summary: str
    parameters: dict[str, tuple[float | str, float | str]]
    fixed: dict[str, float | str]
    inverse_temperature: str | None
    response_sd: str | None
    states: list[str]
    shared_states: bool
    """One set of states serves all options, as a norm does; otherwise each option has its own."""
    latents: list[str]
    functions: dict[str, str]
    arguments: dict[str, list[str]]

    @property
    def reference(self) -> str:
        """What a config calls this model."""
        return self.files[0].stem if self.files[0].parent == BUILT_IN else str(self.files[0])

    @property
    def family(self) -> str:
        """The start of the compiled program's name: built-in models share one program per engine."""
        if self.files[0].parent == BUILT_IN:
            return "learning" if self.states else "static"
        return "model-" + re.sub(r"[^A-Za-z0-9]", "_", self.files[0].stem)

    @property
    def initial_functions(self) -> list[str]:
        return [f"initial_{state}" for state in self.states]

    @property
    def update_functions(self) -> list[str]:
        return [f"next_{state}" for state in self.states]

    @property
    def fitted_functions(self) -> list[str]:
        """Those that a fit calls, if the model has them."""
        return ["utility", "response_mean", *self.initial_functions, *self.update_functions]

    def reached(self, *names: str) -> set[str]:
        """These functions, and all that they call."""
        found: set[str] = set()
        waiting = set(names)
        while waiting := (waiting & self.functions.keys()) - found:
            found |= waiting
            waiting = {called for name in waiting for called in CALL.findall(self.functions[name])}
        return found

    @cached_property
    def columns(self) -> list[str]:
        """The arguments that come from the trial table or the task."""
        called = [*self.fitted_functions, *self.latents]
        return [x for x in self.needs(*called) if x not in (*self.parameters, *self.states, "option")]

    def needs(self, *names: str) -> list[str]:
        """The arguments of these functions. A latent that is no function stands for itself."""
        lists = (self.arguments.get(name, [name] if name in self.latents else []) for name in names)
        return list(dict.fromkeys(argument for arguments in lists for argument in arguments))

    def response_needs(self, continuous: bool) -> list[str]:
        """What the likelihood of a response reads."""
        scale = self.response_sd if continuous else self.inverse_temperature
        return self.needs("response_mean" if continuous else "utility") + ([scale] if scale else [])

    def parameter_number(self, name: str) -> int:
        return list(self.parameters).index(name) + 1

    def source(self, prefix: str) -> str:
        """The functions, renamed so that several models fit in one program."""
        return re.sub(rf"\b({'|'.join(self.functions)})(?=\s*\()", prefix + r"\1", "\n".join(self.functions.values()))


def built_in() -> list[str]:
    """The names of the shipped models."""
    return sorted(path.stem for path in BUILT_IN.glob("*.stan"))


def read_card(model: str) -> Card:
    """The built-in model of this name, or the model in this file."""
    if not model.endswith(".stan") and model not in built_in():
        raise unknown("model", model, built_in())
    path = Path(model).expanduser() if model.endswith(".stan") else BUILT_IN / f"{model}.stan"
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the model file {path}: {error}") from None
    header, own = _header(text, path), _functions(text, path)
    base, functions = None, own
    fields = header.model_dump(exclude={"extends"})
    files: tuple[Path, ...] = (path,)
    if header.extends:
        if header.extends not in built_in():
            raise unknown("built-in model", header.extends, built_in(), f"{path}, extends")
        base = read_card(header.extends)
        fields |= {key: getattr(base, key) for key in fields if key not in header.model_fields_set}
        fields["fixed"] = base.fixed | header.fixed
        fields["parameters"] = header.parameters | {
            k: v for k, v in base.parameters.items() if k not in header.parameters
        }
        files, functions = files + base.files, base.functions | own
    arguments = {name: _signature(source, path)[1] for name, source in functions.items()}
    card = Card(files=files, functions=functions, arguments=arguments, **fields)
    if base:
        card = _without_outdated(card, base, header, set(own))
    _check(card, header)
    _require_called(card, header, list(own), base)
    return card


def _without_outdated(card: Card, base: Card, header: Header, own: set[str]) -> Card:
    """Drop what the parent says about the functions that this file replaces."""
    replaced = own & base.reached(*base.fitted_functions)
    if replaced:
        card = replace(card, summary=header.summary)
    if "latents" in header.model_fields_set:
        return card
    # A latent such as `rate` restates how a replaced function used its parameters.
    repurposed = set(base.needs(*replaced)) & set(base.parameters)
    current = own | card.reached(*card.fitted_functions)
    outdated = [name for name in base.functions if name not in current and repurposed & set(base.needs(name))]
    return replace(card, latents=[name for name in card.latents if name not in outdated])


def _require_called(card: Card, header: Header, own: list[str], base: Card | None) -> None:
    """Refuse a function that changes nothing, such as a misspelt replacement."""
    path, fitted = card.files[0], card.reached(*card.fitted_functions)
    called = card.reached(*card.fitted_functions, *card.latents)
    for name in own:
        if name not in called:
            nearest = get_close_matches(name, sorted({*called, "utility", "response_mean"} - set(own)), n=1)
            hint = f" Did you mean `{nearest[0]}`?" if nearest else ""
            raise InputError(
                f"{path}: nothing calls the function `{name}`.{hint} Rename it, call it, list it under `latents`, "
                "or delete it."
            )
        if base and name in base.latents and name not in header.latents and not fitted & set(own):
            raise InputError(
                f"{path}: `{name}` is only reported, so the fit would still be that of {header.extends}. Also write "
                f"a `{(card.update_functions or ['utility'])[0]}` that calls it, or list it under `latents`."
            )


def _header(text: str, path: Path) -> Header:
    found = re.match(r"(?:\s*//[^\n]*\n)*\s*/\*(.*?)\*/", text, re.DOTALL)
    if not found:
        raise InputError(f"{path} must start with a /* comment */ that lists its `parameters`.")
    try:
        return Header.model_validate(yaml.safe_load(found[1]))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: the header is not valid YAML. {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}, header {'.'.join(map(str, first['loc'][:2]))}: {first['msg']}") from None


def _functions(text: str, path: Path) -> dict[str, str]:
    code, functions, depth, start = COMMENT.sub("", text), {}, 0, 0
    for brace in re.finditer(r"[{}]", code):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            source, start = code[start : brace.end()].strip(), brace.end()
            functions[_signature(source, path)[0]] = source
    if depth:
        raise InputError(f"{path}: the braces {{ }} do not pair up.")
    return functions


def _signature(source: str, path: Path) -> tuple[str, list[str]]:
    head = source.partition("{")[0]
    found = SIGNATURE.search(head)
    if not found:
        raise InputError(f"{path}: '{head.strip()}' is no function. A model file holds only functions, in no block.")
    return found[1], re.findall(r"(\w+)\s*(?:,|$)", found[2].strip())


def _check(card: Card, header: Header) -> None:
    path = card.files[0]
    required = [*card.initial_functions, *card.update_functions, "response_mean" if card.response_sd else "utility"]
    for name in required:
        if name not in card.functions:
            raise InputError(f"{path} needs a function `vector {name}(...)`.")
    for name in filter(None, (*card.fixed, card.inverse_temperature, card.response_sd)):
        if name not in card.parameters:
            raise unknown("parameter", name, card.parameters, f"{path}, header")
    used = {*card.needs(*card.functions), card.inverse_temperature, card.response_sd}
    for name in header.parameters:
        if name not in used:
            raise InputError(f"{path}: no function has an argument for the parameter '{name}'.")
    for name in card.latents:
        if name not in used and name not in card.functions:
            raise unknown("latent", name, [*card.functions, *card.states], f"{path}, header")
    if early := set(card.needs(*card.initial_functions)) & {*card.states, "outcome"}:
        raise InputError(f"{path}: an initial state cannot depend on '{early.pop()}'.")
    if card.states and "outcome" in card.needs("utility"):
        raise InputError(f"{path}: `utility` cannot depend on the outcome, which follows the choice.")
