"""What a gPPI model is made of: a seed's series and its interactions with the task."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from latentbold.config.ppi import SEED, TASK
from latentbold.figures.style import COLORS, panels

_SPACING = 1.3


def ppi_figure(designs: Mapping[str, tuple[str, pd.DataFrame] | None]) -> Figure:
    """A panel per seed, from one participant's design table: the first run, each series scaled to its own range."""
    figure, axes = panels(len(designs), height=2.1)
    for axis, (seed, shown) in zip(axes[:, 0], designs.items(), strict=True):
        if not shown:
            axis.set_axis_off()
            axis.set_title(f"{seed}: the seed is empty")
            continue
        subject, design = shown
        run = design[design["run"] == design["run"].iloc[0]].dropna(axis="columns")
        names = [SEED, *(name for name in run.loc[:, :SEED].columns[1:-1] if not name.startswith(TASK))]
        for row, name in enumerate(names):
            for column, color, width in ((TASK + name, "0.8", 1.2), (name, COLORS[row == 0], 0.7)):
                if column in run:
                    values = run[column].to_numpy() - run[column].mean()
                    axis.plot(
                        values / (values.max() - values.min() or 1) - _SPACING * row, color=color, linewidth=width
                    )
        axis.set_yticks([-_SPACING * row for row in range(len(names))], [SEED, *(f"× {name}" for name in names[1:])])
        axis.set(title=f"{seed}: sub-{subject}, first run", xlabel="Volume", xlim=(0, len(run) - 1))
    return figure
