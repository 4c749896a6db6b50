from pathlib import Path

from latentbold.config.imaging import Glm, Scans
from latentbold.imaging.bids import find_runs
from latentbold.imaging.outputs import MapWriter, design_table, fit_and_write, regressor_table, run_table
from latentbold.imaging.participant import load_participant
from latentbold.jobs import Job
from latentbold.links import read_linked

with Job(snakemake) as job:  # type: ignore[name-defined]
    scans, glms, subject = job.get("scans", Scans), job.get("glms", dict[str, Glm]), job.wildcards.subject
    texts = [text for glm in glms.values() for text in glm.expressions]
    trials = read_linked(job.input.trials, texts) if job.input.trials else None
    participant = load_participant(
        find_runs(scans, subject).runs[subject], scans, glms, trials, job.settings["recoded"]
    )
    designs = {name: participant.designs(name) for name in glms}
    series = participant.read(scans.smoothing) if participant.used else None
    writer = MapWriter(Path(job.output.runs).parents[1], scans.select, participant, series, job.simulated)
    job.write(fit_and_write(writer, designs), job.output.contrasts)
    job.write(run_table(participant), job.output.runs)
    job.write(regressor_table(participant, designs), job.output.regressors)
    for own, path in zip(designs.values(), job.output.designs, strict=True):
        job.write(design_table(participant, own), path)
