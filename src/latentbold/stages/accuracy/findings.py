"""The report's section on what a learner's parameters mean."""

from latentbold.render.section import Section, result
from latentbold.stages.accuracy.config import Config


def _accuracy(study: Config) -> Section:
    section = Section("What the parameters mean in this task")
    for name in study.accuracy:
        grid = result(study, f"accuracy/grids/{name}")
        best = grid[grid["optimum"]].iloc[0]
        section.notes.append(
            f"In the grid {name}, a simulated Rescorla–Wagner learner is most accurate ({best['smoothed']:.0%}) at "
            f"α = {best['alpha']:.2f} and τ = {best['tau']:.3g}."
        )
    section.figures.append("accuracy")
    section.figures.append("learning_curves")
    return section
