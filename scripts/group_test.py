from pathlib import Path

import pandas as pd

from latentbold.config.imaging import GroupTest, Imaging
from latentbold.imaging.group import group_test
from latentbold.imaging.group_files import (
    cluster_means,
    load_group,
    nothing_to_test,
    summary_table,
    write_maps,
    write_untested,
)
from latentbold.imaging.regions import load_atlas, load_region, with_labels
from latentbold.imaging.sources import MapFiles
from latentbold.jobs import Job
from latentbold.links import read_linked

with Job(snakemake) as job:  # type: ignore[name-defined]
    test, folder = job.get("test", GroupTest), Path(job.output.clusters).parent
    if nothing_to_test(files := job.get("files", MapFiles)):
        write_untested(folder, files, job.simulated)
    else:
        imaging = Imaging(**{key: job.settings[key] for key in ("inference", "regions", "atlas")})
        inference = imaging.inference.model_copy(update={"direction": test.direction or imaging.inference.direction})
        participants = read_linked(job.input.participants, test.expressions) if test.expressions else None
        sample, maps = load_group(job.wildcards.name, test, files, participants)
        atlas = load_atlas(imaging.atlas)
        regions = {
            name: load_region(region, maps.grid, atlas, folder.parent) for name, region in imaging.regions.items()
        }
        result = group_test(maps, sample.design, inference, job.rng(), regions, job.progress)
        write_maps(folder, result, maps, job.simulated)
        job.write(with_labels(result.clusters, atlas), job.output.clusters)
        job.write(with_labels(result.peaks, atlas), job.output.peaks)
        job.write(result.searches, job.output.searches)
        job.write(summary_table(result, sample, inference), job.output.summary)
        job.write(sample.design.reset_index(), job.output.design)
        job.write(pd.DataFrame(sample.left_out.items(), columns=["subject", "reason"]), job.output.left_out)
        job.write(cluster_means(result, sample, maps), job.output.cluster_means)
