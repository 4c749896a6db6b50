"""The methods text on the accuracy grids."""

from collections.abc import Iterator

from latentbold.models.spec.settings import Schedule
from latentbold.render.wording import exact, joined
from latentbold.stages.accuracy.config import Config
from latentbold.stages.stage import Paragraphs


def _schedule(schedule: Schedule) -> str:
    chances = joined(x if isinstance(x, str) else exact(x) for x in schedule.probabilities)
    jitter = f" ± {schedule.jitter}" * bool(schedule.jitter)
    return (
        f"reward probabilities of {chances}"
        + f", reversing every {schedule.reverse_every}{jitter} trials" * bool(schedule.reverse_every)
        + f", drifting with an SD of {schedule.drift:g} per trial" * bool(schedule.drift)
    )


def _grids(study: Config) -> Iterator[str]:
    grids = [
        f"{grid.trials} trials with {_schedule(schedule)} (τ from {grid.tau[0]:g} to {grid.tau[1]:g}, "
        f"{grid.steps} × {grid.steps} points)"
        for grid in study.accuracy.values()
        if (schedule := grid.schedule or study.task.schedule)
    ]
    if grids:
        yield (
            "Following Zhang et al. (2020), we simulated Rescorla–Wagner learners over a grid of learning rates α from "
            "0 to 1 and inverse temperatures τ, recorded how often they chose the best option, and took the optimum of "
            f"the smoothed surface. We did so for {'; '.join(grids)}."
        )


def paragraphs(study: Config) -> Paragraphs:
    return {"Simulations of the task": _grids(study)}
