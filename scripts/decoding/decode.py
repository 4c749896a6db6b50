from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.imaging.patterns.decoding import decode
from latentbold.imaging.patterns.settings import Decoding
from latentbold.imaging.preprocessing.native import native_regions
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.space.images import save_image, unmask, write_volumes
from latentbold.imaging.space.left_out import left_out_map
from latentbold.imaging.space.settings import defined
from latentbold.imaging.space.template import mni_grid
from latentbold.stages.first_level.job_inputs import participant_of, regions_of, writer_of

with Job(snakemake) as job:  # type: ignore[name-defined]
    decoding = job.get("decoding", Decoding)
    participant = participant_of(job, bool(decoding.native))
    (name,), grid = participant.glms, participant.grid
    regions = regions_of(job, defined(decoding.regions), mni_grid(2) if decoding.native else grid)
    if decoding.native and regions:
        regions = native_regions(regions, job.get("scans", Scans), participant.subject, grid)
    writer = writer_of(job, participant, 0)
    trials, betas, scores = decode(writer, name, decoding, regions, job.progress, job.threads)
    if writer.series and len(betas):
        volumes = (unmask(trial, writer.series.mask) for trial in betas)
        write_volumes(Path(job.output.betas), volumes, len(betas), grid, "simulated" * job.simulated)
    else:
        save_image(left_out_map(grid, "no trial is usable"), Path(job.output.betas))
    job.write(scores, job.output.scores)
    job.write(trials, job.output.trials)
