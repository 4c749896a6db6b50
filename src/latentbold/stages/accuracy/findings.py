"""The report's section on what a learner's parameters mean."""

from latentbold.render.section import Section
from latentbold.stages.accuracy.config import Config
from latentbold.stages.accuracy.results import GRID


def sections(study: Config) -> list[Section]:
    if not study.accuracy:
        return []
    section = Section("What the parameters mean in this task")
    for name in study.accuracy:
        grid = GRID.read(study.results, name=name)
        best = grid[grid["optimum"]].iloc[0]
        section.notes.append(
            f"In the grid {name}, a simulated Rescorla–Wagner learner is most accurate ({best['smoothed']:.0%}) at "
            f"α = {best['alpha']:.2f} and τ = {best['tau']:.3g}."
        )
    section.figures.append("accuracy")
    section.figures.append("learning_curves")
    return [section]
