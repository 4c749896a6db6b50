from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.core.results import read_result
from latentbold.simulate.bold import Head, planted, start_dataset, write_participant
from latentbold.simulate.bold_events import amplitudes, trial_weights
from latentbold.simulate.bold_settings import Bold

with Job(snakemake) as job:  # type: ignore[name-defined]
    bold, trials, root = job.get("bold", Bold), read_result(job.input.trials), Path(job.output.bids)
    latents = read_result(job.input.latents)
    trials = trials.join(latents[latents.columns.difference(trials.columns)])
    subjects = list(trials["subject"].unique())
    sizes = amplitudes(subjects, read_result(job.input.truth), bold, job.rng())
    weights, head = trial_weights(trials, bold), Head.of(bold)
    start_dataset(root, subjects, bold)
    for subject in job.progress(subjects):
        own = trials[trials["subject"] == subject]
        write_participant(root, own, weights.loc[own.index] * sizes.loc[subject], head, bold, job.rng("bold", subject))
    job.write(planted(bold, sizes), job.output.effects)
