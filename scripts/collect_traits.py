from latentbold.config.traits import Traits
from latentbold.jobs import Job
from latentbold.links import read_linked
from latentbold.traits.variables import values_of, winner_terms

with Job(snakemake) as job:  # type: ignore[name-defined]
    traits = job.get("traits", Traits)
    people = read_linked(job.input.participants, traits.expressions())
    averaged = enumerate(job.settings["averaged"])
    tables = {name: read_linked(job.input[f"rows_{position}"], texts) for position, (name, texts) in averaged}
    texts = traits.analysed()
    if traits.correlations and not traits.correlations.of:
        texts = winner_terms(people) + texts
    job.write(values_of(traits, texts, people, tables).reset_index(), job.output[0])
