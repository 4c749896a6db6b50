from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.core.results import read_result
from latentbold.models.checks.comparison import rank

with Job(snakemake) as job:  # type: ignore[name-defined]
    models = job.settings["models"]
    ranking = rank(dict(zip(models, map(read_result, job.input.pointwise), strict=True)))
    converged = {x: read_result(path)["converged"][0] for x, path in zip(models, job.input.diagnostics, strict=True)}
    selected = job.settings["pinned"] or ranking["model"].iloc[0]
    ranking["converged"] = ranking["model"].map(converged)
    ranking["winner"] = (ranking["model"] == selected) & ranking["converged"]
    job.write(ranking, job.output.ranking)
    Path(job.output.winner).write_text(f"{selected}\n")
    job.say(f"the winner is {selected}" if converged[selected] else f"no winner, since {selected} did not converge")
