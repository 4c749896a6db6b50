from latentbold.core.jobs import Job
from latentbold.imaging.glm.outputs import design_table, event_table, fit_and_write, regressor_table, run_table
from latentbold.stages.first_level.job_inputs import participant_of, writer_of

with Job(snakemake) as job:  # type: ignore[name-defined]
    participant = participant_of(job)
    designs = {name: participant.designs(name) for name in participant.glms}
    writer = writer_of(job, participant, participant.scans.smoothing)
    job.write(fit_and_write(writer, designs), job.output.contrasts)
    job.write(run_table(participant), job.output.runs)
    job.write(event_table(participant), job.output.events)
    job.write(regressor_table(participant, designs), job.output.regressors)
    for own, path in zip(designs.values(), job.output.designs, strict=True):
        job.write(design_table(participant, own), path)
