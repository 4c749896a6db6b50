from pathlib import Path

import pandas as pd

from latentbold.core.jobs import Job
from latentbold.imaging.inference.group_files import nothing_to_test, region_tables
from latentbold.imaging.inference.sources import MapFiles
from latentbold.stages.group.job_inputs import GroupJob

with Job(snakemake) as job:  # type: ignore[name-defined]
    means, tests = pd.DataFrame(), pd.DataFrame()
    if not nothing_to_test(job.get("files", MapFiles)):
        group = GroupJob.of(job, Path(job.output.tests).parents[1])
        means, tests = region_tables(group.sample, group.maps, group.regions, job.get("circular", dict[str, bool]))
    job.write(means, job.output.means)
    job.write(tests, job.output.tests)
