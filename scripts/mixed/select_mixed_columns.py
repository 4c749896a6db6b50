from latentbold.core import expressions
from latentbold.core.jobs import Job
from latentbold.core.links import read_linked, with_participants
from latentbold.core.results import write_data
from latentbold.core.tables.columns import cut_to, find_column

with Job(snakemake) as job:  # type: ignore[name-defined]
    texts = job.get("expressions", list[str])
    table = with_participants(read_linked(job.input.rows), read_linked(job.input.participants))
    used = [find_column(table, name) for text in texts for name in expressions.names(text)]
    write_data(cut_to(table, ["subject", "row", *used]), job.output.table, job.simulated)
