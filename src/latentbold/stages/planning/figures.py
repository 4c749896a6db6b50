"""Power and recovery at each planned size."""

import pandas as pd

from latentbold.render.marks import GUIDE, Look
from latentbold.render.sheet import Sheet
from latentbold.render.style import MARKERS
from latentbold.stages.planning.findings import ENOUGH_POWER


def planning(sheet: Sheet, power: pd.DataFrame, recovery: pd.DataFrame) -> None:
    """Power with its 95% interval, then recovery, against participants; a line for each number of trials."""
    differences = list(power.groupby(["parameter", "level", "group"], dropna=False, sort=False))
    recovered = list(recovery.groupby(["parameter", "level"], dropna=False, sort=False))
    axes = sheet.grid(len(differences) + len(recovered), height=12)
    for ax, (key, own) in zip(axes, differences + recovered, strict=True):
        is_power = "power" in own
        for index, ((runs, trials), rows) in enumerate(own.groupby(["runs", "trials"])):
            look: Look = {"color": sheet.style.color(index), "marker": MARKERS[index % len(MARKERS)]}
            [line] = ax.plot(rows["participants"], rows["power" if is_power else "mean_r"], **look)
            ax.key(f"{runs} × {trials} trials" if runs > 1 else f"{trials} trials", line)
            if is_power:
                ax.vlines(rows["participants"], rows["low"], rows["high"], color=look["color"], linewidth=0.6)
        if is_power:
            ax.key(f"Power of {ENOUGH_POWER:.0%}", ax.axhline(ENOUGH_POWER, **GUIDE))
        ax.set(title=sheet.style.quantity(*key), xlabel="Participants", ylim=(min(-0.03, ax.get_ylim()[0]), 1.03))
        ax.set(ylabel="Power with 95% CI" if is_power else "Recovery (r)", xlim=(0, 1.08 * own["participants"].max()))
        ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        values = "group power low high" if is_power else "mean_r"
        ax.record("power" if is_power else "recovery", own, f"participants runs trials parameter level {values}")
    sheet.legend(*axes)
