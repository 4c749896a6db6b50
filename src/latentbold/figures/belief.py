"""Model recovery, the priors' influence, and planning."""

import pandas as pd

from latentbold.figures.checks import measure_label
from latentbold.figures.marks import GUIDE, Look, forest, matrix
from latentbold.figures.sheet import Sheet
from latentbold.figures.style import MARKERS, PALE

TARGET_POWER = 0.8


def confusion(sheet: Sheet, confusion: pd.DataFrame) -> None:
    """The confusion matrix and its inverse."""
    order = confusion["simulated"].unique()
    names = [sheet.style.label(name) for name in order]
    wide = len(order) > 6 and max(map(len, names)) > 8
    axes = sheet.grid(2, 70 if wide else 26, min(4 * len(order) + 2, 20))
    titles = {"share": "P(wins | true)", "inverse": "P(true | wins)"}
    for ax, (column, title) in zip(axes, titles.items(), strict=True):
        values = confusion.pivot(index="simulated", columns="fitted", values=column).loc[order, order]
        matrix(ax, values, names, 0, "Blues", "Probability")
        ax.set(title=title, xlabel="Winning model", ylabel="True model")
        ax.record("probability", confusion, f"simulated fitted {column}")


def sensitivity(sheet: Sheet, group: pd.DataFrame) -> None:
    """Each group-level estimate and difference, with its 95% HDI, under each preset."""
    quantities = list(group.groupby(["parameter", "level", "group"], dropna=False, sort=False))
    failed = group.loc[~group["converged"], "priors"].unique()
    sheet.mark_unconverged(group, f"the fit under the priors {', '.join(failed)}")
    for ax, (key, rows) in zip(sheet.grid(len(quantities), 23, 4), quantities, strict=True):
        forest(ax, list(rows["priors"]), rows[["mean", "hdi_low", "hdi_high"]])
        if rows["kind"].iloc[0] == "difference":
            ax.axvline(0, **GUIDE)
        ax.set_xlabel(sheet.style.quantity(*key))
        ax.record("estimate", rows, "parameter level group priors mean hdi_low hdi_high converged")
    sheet.notes.append("Posterior means with 95% HDIs, by preset of priors.")


def prior_predictive(sheet: Sheet, predictions: pd.DataFrame) -> None:
    """What each preset expects of a participant's mean response and parameters."""
    style, quantities = sheet.style, list(predictions.groupby("quantity", sort=False))
    presets = [name for name in predictions["priors"].unique() if name != "observed"]
    axes = sheet.grid(len(quantities), 17, 11)
    for ax, (quantity, own) in zip(axes, quantities, strict=True):
        for source, rows in own.groupby("priors", sort=False):
            edges, seen = [*rows["low"], rows["high"].iloc[-1]], source == "observed"
            color = PALE if seen else style.color(presets.index(source))
            ax.key("Observed" if seen else f"Priors: {source}", ax.stairs(rows["share"], edges, fill=seen, color=color))
        is_response = (own["priors"] == "observed").any()
        label = measure_label(style, quantity) if is_response else style.term(quantity)
        ax.set(xlabel=label, ylabel="Share of participants")
        ax.record("bin", own, "quantity priors low high share")
    sheet.legend(*axes)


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
            ax.key(f"Power of {TARGET_POWER:.0%}", ax.axhline(TARGET_POWER, **GUIDE))
        ax.set(title=sheet.style.quantity(*key), xlabel="Participants", ylim=(min(-0.03, ax.get_ylim()[0]), 1.03))
        ax.set(ylabel="Power with 95% CI" if is_power else "Recovery (r)", xlim=(0, 1.08 * own["participants"].max()))
        ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        values = "group power low high" if is_power else "mean_r"
        ax.record("power" if is_power else "recovery", own, f"participants runs trials parameter level {values}")
    sheet.legend(*axes)
