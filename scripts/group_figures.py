from pathlib import Path

from latentbold.figures.brain import group_figure
from latentbold.figures.regions import region_figure
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    for summary in job.progress([Path(path) for path in job.input.summaries]):
        folder = summary.parent
        job.save(group_figure(folder), [x for x in job.output.brains if Path(x).stem == f"group_{folder.name}"])
        if paths := [x for x in job.output.regions if Path(x).stem == f"regions_{folder.name}"]:
            means, tests = read_result(folder / "region_means.tsv"), read_result(folder / "regions.tsv")
            job.save(region_figure(means, tests, read_result(summary)["tested"][0]), paths)
