"""Whether a fit has converged, by ArviZ's R-hat and effective sample sizes and by Stan's divergences."""

from typing import TypedDict

from arviz_stats.base import array_stats

from latentbold.models.sampling.criteria import PUBLISHABLE, Standard
from latentbold.models.sampling.draws import Draws


class Measures(TypedDict):
    """The worst values over every participant's and group's parameters, and the size of the sample."""

    max_rhat: float
    min_ess_bulk: float
    min_ess_tail: float
    divergences: int
    chains: int
    draws: int


class Verdict(Measures):
    """The measures, held to a standard. `problem` lists those that fail it."""

    converged: bool
    problem: str | None


class Diagnostics(Verdict):
    """The verdict on a fit's last attempt, and what the fit took. These are columns of its diagnostics table."""

    algorithm: str
    attempts: int
    thinning: int
    adapt_delta: float
    cpu_seconds: float


def diagnose(draws: Draws, standard: Standard = PUBLISHABLE) -> Verdict:
    """Measure the draws, and hold them to the standard."""
    n_chains, n_draws = draws.component.shape[:2]
    values = draws.quantities
    measures = Measures(
        max_rhat=float(array_stats.rhat(values).max()),
        min_ess_bulk=float(array_stats.ess(values, method="bulk").min()),
        min_ess_tail=float(array_stats.ess(values, method="tail", prob=(0.05, 0.95)).min()),
        divergences=int(draws.stats["diverging"].sum()),
        chains=n_chains,
        draws=n_draws,
    )
    failures = mixing_failures(measures, standard)
    if diverges(measures, standard):
        failures.insert(0, f"{measures['divergences']} divergent transition(s)")
    return {**measures, "converged": not failures, "problem": ", ".join(failures) or None}


def diverges(measures: Measures, standard: Standard) -> bool:
    """Whether more transitions diverged than the standard allows."""
    return measures["divergences"] > standard.divergent_share * measures["chains"] * measures["draws"]


def mixing_failures(measures: Measures, standard: Standard) -> list[str]:
    """In words, the R-hat and effective sample sizes that fail the standard. NaN fails."""
    passed = {
        f"R-hat {measures['max_rhat']:.3f}": measures["max_rhat"] <= standard.max_rhat,
        f"bulk ESS {measures['min_ess_bulk']:.0f}": measures["min_ess_bulk"] >= standard.min_ess_bulk,
        f"tail ESS {measures['min_ess_tail']:.0f}": measures["min_ess_tail"] >= standard.min_ess_tail,
    }
    return [text for text, fine in passed.items() if not fine]
