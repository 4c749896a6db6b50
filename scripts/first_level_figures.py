from itertools import batched

from latentbold.figures.design import design_figure, quality_figure
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    subjects, glms, regressors = job.settings["subjects"], job.settings["glms"], read_result(job.input.regressors)
    each = zip(subjects, batched(job.input.designs, len(glms)), job.output.pictures, strict=True)
    for subject, paths, picture in job.progress(each, len(subjects)):
        designs = dict(zip(glms, map(read_result, paths), strict=True))
        figure = design_figure(subject, designs, regressors[regressors["subject"] == subject])
        job.save(figure, [picture, *(job.output.first if subject == subjects[0] else [])])
    job.save(quality_figure(read_result(job.input.runs), regressors), job.output.quality)
