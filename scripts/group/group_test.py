from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.imaging.inference.group_files import nothing_to_test, result_images, result_tables, write_untested
from latentbold.imaging.inference.sources import MapFiles
from latentbold.imaging.space.images import save_image
from latentbold.stages.group.job_inputs import GroupJob

with Job(snakemake) as job:  # type: ignore[name-defined]
    folder = Path(job.output.clusters).parent
    if nothing_to_test(files := job.get("files", MapFiles)):
        write_untested(folder, files, job.simulated)
    else:
        group = GroupJob.of(job, folder.parent)
        result = group.on_everyone()
        for name, image in result_images(result, group.maps, job.simulated).items():
            save_image(image, folder / f"{name}.nii.gz")
        for name, table in result_tables(result, group.sample, group.maps, group.inference, group.atlas).items():
            job.write(table, job.output[name])
