"""Model recovery, and the priors' influence."""

import pandas as pd

from latentbold.render.marks import GUIDE, forest, matrix
from latentbold.render.sheet import Sheet
from latentbold.render.style import PALE
from latentbold.stages.checks.figures import measure_label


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
