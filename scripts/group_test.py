from pathlib import Path

import pandas as pd

from latentbold.imaging.group_files import cluster_means, nothing_to_test, summary_table, write_maps, write_untested
from latentbold.imaging.group_jobs import GroupJob
from latentbold.imaging.regions import with_labels
from latentbold.imaging.sources import MapFiles
from latentbold.jobs import Job

with Job(snakemake) as job:  # type: ignore[name-defined]
    folder = Path(job.output.clusters).parent
    if nothing_to_test(files := job.get("files", MapFiles)):
        write_untested(folder, files, job.simulated)
    else:
        group = GroupJob.of(job, folder.parent)
        result, sample = group.on_everyone(), group.sample
        write_maps(folder, result, group.maps, job.simulated)
        job.write(with_labels(result.clusters, group.atlas), job.output.clusters)
        job.write(with_labels(result.peaks, group.atlas), job.output.peaks)
        job.write(result.searches, job.output.searches)
        job.write(summary_table(result, sample, group.inference), job.output.summary)
        job.write(sample.design.reset_index(), job.output.design)
        job.write(pd.DataFrame(sample.left_out.items(), columns=["subject", "reason"]), job.output.left_out)
        job.write(cluster_means(result, sample, group.maps), job.output.cluster_means)
