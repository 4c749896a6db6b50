"""What a gPPI model is made of: a seed's series and its interactions with the task."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from latentbold.core.results import read_result
from latentbold.render.sheet import Sheet
from latentbold.render.style import INK, without_unit
from latentbold.stages.first_level.results import DESIGN
from latentbold.stages.ppi.settings import SEED, TASK


def ppi(sheet: Sheet, designs: Mapping[str, Mapping[str, Path]]) -> None:
    """A panel per seed, from the first participant in `designs[seed]` who has a design: their first run."""
    style = sheet.style
    for seed, paths in designs.items():
        read = ((subject, read_result(path, DESIGN.text)) for subject, path in paths.items())
        subject, design = next(((subject, design) for subject, design in read if len(design)), ("", pd.DataFrame()))
        if design.empty:
            sheet.notes.append(f"The seed {style.label(seed)} is empty.")
            continue
        run = design[design["run"] == design["run"].iloc[0]].dropna(axis="columns")
        names = [SEED, *(name for name in run.loc[:, :SEED].columns[1:-1] if not name.startswith(TASK))]
        [ax] = sheet.row(1, height=2.4 * len(names))
        for row, name in enumerate(names):
            kind = ("Interaction", INK) if row else ("Seed", "black")
            for column, (label, color) in ((TASK + name, ("Task", "0.75")), (name, kind)):
                if column in run:
                    values = run[column].to_numpy() - run[column].mean()
                    scaled = values / (2 * abs(values).max() or 1)
                    ax.key(label, ax.plot(row - scaled, color=color, linewidth=0.7)[0])
                    series = {"seed": seed, "regressor": column, "volume": range(len(run)), "value": run[column]}
                    ax.record(label.lower(), pd.DataFrame(series))
        ax.name_rows(["Seed", *(f"× {without_unit(style.term(name))}" for name in names[1:])])
        ax.set(title=f"{style.label(seed)}: sub-{subject}, first run", xlabel="Volume", xlim=(0, len(run) - 1))
    if sheet.rows:
        sheet.legend(*sheet.panels)
        sheet.notes.append("Each series is scaled to its own range.")
