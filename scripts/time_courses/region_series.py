from latentbold.core.jobs import Job
from latentbold.imaging.space.settings import RegionSettings
from latentbold.stages.first_level.job_inputs import participant_of, regions_of
from latentbold.stages.time_courses.scanned import region_series

with Job(snakemake) as job:  # type: ignore[name-defined]
    participant, given = participant_of(job), job.get("regions", dict[str, RegionSettings])
    independent = dict.fromkeys(job.get("independent", list[str]), job.wildcards.subject)
    regions = regions_of(job, given, participant.grid, independent)
    job.write(region_series(participant, regions), job.output[0])
