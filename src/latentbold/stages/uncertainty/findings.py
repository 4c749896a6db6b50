"""The report's section on whether clusters survive the parameters' uncertainty."""

from latentbold.render.section import Section
from latentbold.render.wording import correlation, counted, point
from latentbold.stages.uncertainty.config import Config
from latentbold.stages.uncertainty.results import CLUSTERS, RELIABILITY

RELIABLE = 0.7


def sections(study: Config) -> list[Section]:
    if not study.uncertainty:
        return []
    section = Section("Uncertainty carried to the brain", uses=["winner.parameters"])
    clusters, covariates = CLUSTERS.read(study.results), RELIABILITY.read(study.results)
    for row in covariates.itertuples():
        text = (
            f"The covariate {row.covariate} of the test {row.test} has a reliability of {correlation(row.reliability)}."
        )
        (section.cautions if row.reliability < RELIABLE else section.findings).append(text)
    surviving = clusters[clusters["significant"].astype(bool)]
    for row in surviving.drop_duplicates(["test", "x", "y", "z"]).itertuples():
        (section.cautions if row.survives < 0.5 else section.findings).append(
            f"In {row.test}, the cluster at {point((row.x, row.y, row.z))} survives in "
            f"{row.survives:.0%} of {counted(row.draws, 'posterior draw')}"
            + ("." if row.region == "brain" else f", within {row.region}.")
        )
    section.notes.append(
        "A draw is noisier than the posterior mean and knows nothing of the scans, so this check is strict."
    )
    return [section]
