from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.core.links import read_linked
from latentbold.core.results import read_result
from latentbold.stages.traits.config import Traits
from latentbold.stages.traits.variables import values_of, winner_terms, with_groups

with Job(snakemake) as job:  # type: ignore[name-defined]
    traits = job.get("traits", Traits)
    people = read_linked(job.input.participants, traits.expressions())
    averaged = enumerate(traits.averaged().items())
    tables = {name: read_linked(job.input[f"rows_{position}"], texts) for position, (name, texts) in averaged}
    texts = traits.analysed()
    if traits.correlates_winner:
        texts = winner_terms(people) + texts
    links = {Path(path).parent.name: read_result(path) for path in job.input.participants[1:]}
    values = with_groups(values_of(traits, texts, people, tables), traits, links)
    job.write(values.reset_index(), job.output[0])
