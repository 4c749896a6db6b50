from pathlib import Path

from latentbold.figures.brain import group_figure
from latentbold.figures.regions import region_figure
from latentbold.figures.style import message_figure
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    for summary in job.progress([Path(path) for path in job.input.summaries]):
        folder, about = summary.parent, read_result(summary).iloc[0]
        brains = [x for x in job.output.brains if Path(x).stem == f"group_{folder.name}"]
        regions = [x for x in job.output.regions if Path(x).stem == f"regions_{folder.name}"]
        if "not_tested" in about:
            job.save(message_figure(f"{folder.name} was not tested: {about['not_tested']}."), brains + regions)
            continue
        job.save(group_figure(folder), brains)
        if regions:
            means, tests = read_result(folder / "region_means.tsv"), read_result(folder / "regions.tsv")
            job.save(region_figure(means, tests, about["tested"]), regions)
