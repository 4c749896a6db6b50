from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.imaging.inference.group_files import nothing_to_test
from latentbold.imaging.inference.sources import MapFiles
from latentbold.imaging.space.images import unmask, write_image
from latentbold.imaging.space.regions import clusters_without
from latentbold.stages.group.job_inputs import GroupJob

with Job(snakemake) as job:  # type: ignore[name-defined]
    folder = Path(job.output[0]).parent
    Path(job.output[0]).mkdir()
    if not nothing_to_test(job.get("files", MapFiles)):
        group = GroupJob.of(job, folder.parent)
        for subjects, significant in group.without_each():
            for path in (clusters_without(folder, subject) for subject in subjects):
                write_image(path, unmask(significant, group.maps.mask, 0), group.maps.grid, "simulated" * job.simulated)
