"""Writing a study folder."""

import json
import re
import shlex
from pathlib import Path

import jinja2
import pandas as pd

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.core.preparation.names import ORDER
from latentbold.core.tables.columns import factor, fold, lookup
from latentbold.core.tables.files import is_collection
from latentbold.paths import WORKFLOW
from latentbold.starter import survey

TEMPLATES = Path(__file__).parent / "templates"
DEMOS = {"punishment": "config", "learning": "learning"}
CONFIG = "config/config.yaml"
TO_DO = re.compile(r"# TO DO: (.*)")


def start_study(
    folder: Path,
    task: str | None = None,
    trials: Path | None = None,
    participants: Path | None = None,
    bids: Path | None = None,
    bids_task: str | None = None,
    encoding: str = "utf-8",
) -> str:
    """Write the folder, and say what is left to do."""
    if trials or bids:
        parse_study({"data": {"encoding": encoding}})
        trials, participants = (path and path.expanduser() for path in (trials, participants))
        config = _own_config(folder, task, trials, participants, bids, bids_task, encoding)
    elif task == "own" or participants or bids_task:
        raise InputError("This needs your data too: give --trials or --bids.")
    else:
        demo = (WORKFLOW / f"config/{DEMOS[task or 'punishment']}.yaml").read_text(encoding="utf-8")
        config = re.sub(r"(?m)^results: .*", "results: results", demo)
    copied = {"Snakefile": TEMPLATES / "Snakefile"}
    if "my_model.stan" in config:
        copied["my_model.stan"] = TEMPLATES / "my_model.stan"
    copied |= {str(path.relative_to(WORKFLOW)): path for path in sorted(WORKFLOW.glob("profiles/*/config.yaml"))}
    files = {CONFIG: config} | {name: path.read_text(encoding="utf-8") for name, path in copied.items()}
    if taken := [name for name in files if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} exists, and is left as it is. Choose a new folder.")
    try:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write the study folder: {error}") from None
    lines = [f"Wrote {', '.join(files)} in {folder}."]
    if trials or bids:
        lines += [f"Read {CONFIG}: its columns are guesses.", *(f"  To do: {x}" for x in TO_DO.findall(config))]
    return "\n".join([*lines, f"Next: cd {shlex.quote(str(folder))}; latentbold check; snakemake --cores all"])


def _own_config(
    folder: Path,
    task: str | None,
    trials: Path | None,
    participants: Path | None,
    bids: Path | None,
    bids_task: str | None,
    encoding: str,
) -> str:
    data_set = survey.survey_bids(bids, bids_task) if bids else None
    events = data_set.events if data_set else pd.DataFrame()
    if bids and not participants and (bids / "participants.tsv").is_file():
        participants = bids / "participants.tsv"
    cells = survey.cells_of(trials, encoding) if trials else events
    found = survey.survey_trials(cells)
    spellings = {ours: [theirs] for ours, theirs in found.columns.items()}
    if participants and (theirs := survey.our_names(survey.cells_of(participants, "utf-8")).get("subject")):
        spellings["subject"] = list(dict.fromkeys([*spellings.get("subject", []), theirs]))
    types = list(factor(events[name]).categories) if (name := lookup("trial_type", events.columns)) else []
    if not task:
        splits = lookup("dictator", found.others) and lookup("recipient", found.others)
        task = "punishment" if splits else "learning" if "outcome" in found.columns else "own"

    def place(path: Path) -> str:
        """A path as the config needs it, which is read from inside the study folder."""
        whole, home = Path(path).resolve(), folder.resolve()
        return _yaml(str(whole.relative_to(home) if whole.is_relative_to(home) else whole))

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    templates.filters |= {"yaml": _yaml, "place": place}
    return templates.get_template("config.yaml.jinja").render(
        task=task,
        trials=trials,
        participants=participants,
        found=found,
        encoding=encoding,
        several=bool(trials and is_collection(trials)),
        file_names=cells.attrs.get("file_names"),
        restarts=not set(found.order) <= set(ORDER),
        missing_splits=[name for name in ("dictator", "recipient") if not lookup(name, found.others)],
        columns={k: v for k, v in spellings.items() if not {*map(fold, v)} <= {k, "participant_id"}},
        bids=data_set,
        has_trials=bool(trials or "choice" in found.columns or (data_set and not data_set.has_images)),
        types=types,
        events=survey.event_names(types) if len(types) <= survey.MOST_TRIAL_TYPES else {},
    )


def _yaml(value: object) -> str:
    """A value on one line. Text is quoted unless it is a plain word, so that it stays text."""
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z/][\w./-]*", value, re.ASCII)
    return (
        str(value) if plain and fold(value) not in ("null", "true", "false") else json.dumps(value, ensure_ascii=False)
    )
