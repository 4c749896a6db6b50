"""The methods text on the data."""

from collections.abc import Iterator

from latentbold.render.wording import counted, joined, sentences
from latentbold.stages.data.config import Config
from latentbold.stages.data.findings import answers_of, trials_of, unmatched_of
from latentbold.stages.stage import Paragraphs


def _data(study: Config) -> Iterator[str]:
    if plan := study.simulate:
        design = {
            "punishment": "the third-party punishment task of Feng et al. (2023)",
            "learning": "a probabilistic learning task",
        }
        yield (
            f"All data were simulated with known parameters, and none come from real people. "
            f"Each of {plan.participants} simulated participants did {counted(plan.runs, 'run')} of "
            f"{'a task given as a table of trials' if plan.template else design[plan.design]}."
            + (
                f" Their scans were simulated with planted effects, in voxels of {plan.bold.voxel_size:g} mm."
                if plan.bold
                else ""
            )
        )
    trials = trials_of(study)
    counts = None if trials is None else answers_of(study, trials)
    excluded = study.data.exclude
    unmatched, emptied = [], []
    for (only_in, missing_from), rows in unmatched_of(study).groupby(["only_in", "missing_from"], sort=False):
        if str(missing_from).endswith(".rows"):
            people = f"{counted(len(rows), 'participant')} ({joined(rows['subject'], 50)})"
            emptied.append(f"The selection of rows removed {people} from the {only_in} table.")
        else:
            unmatched.append(f"{len(rows)} of the {only_in} table had no match in the {missing_from} table")
    yield sentences(
        excluded and f"We excluded {counted(len(excluded), 'participant')} from all analyses ({joined(excluded, 50)}).",
        study.data.rows and f"We kept the trials for which {study.data.rows}.",
        *emptied,
        trials is not None
        and f"The data comprise {len(trials)} trials of {counted(trials['subject'].nunique(), 'participant')}"
        + (
            "."
            if counts is None or counts["answered"].sum() == len(trials)
            else f", of which {counts['answered'].sum()} have a response."
        ),
        study.data.derived and f"We derived {joined((f'{k} = {v}' for k, v in study.data.derived.items()), 50)}.",
        unmatched and f"Participants were left out wherever a table that was needed lacked them: {joined(unmatched)}.",
    )


def paragraphs(study: Config) -> Paragraphs:
    return {"Data": _data(study)}
