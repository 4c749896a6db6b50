"""The report's section on a planned study."""

from latentbold.render.section import Section
from latentbold.render.table import Table, intervals, numbers, proportions
from latentbold.render.wording import counted, decimals_for, quantity, rounded
from latentbold.stages.checks.findings import RECOVERY_NOTE, recovery_columns
from latentbold.stages.planning.config import Config
from latentbold.stages.planning.results import POWER, RECOVERY
from latentbold.stages.robustness.findings import QUANTITY

ENOUGH_POWER = 0.8


def sections(study: Config) -> list[Section]:
    if not study.planning:
        return []
    power, recovery = POWER.read(study.results), RECOVERY.read(study.results)
    sizes = [{key.title(): numbers(table[key]) for key in ("participants", "trials")} for table in (power, recovery)]
    columns = {
        "Difference": map(quantity, power["parameter"], power["level"], power["group"]),
        "Assumed": numbers(power["assumed"], decimals_for(power["assumed"])),
        "Power": proportions(power["power"]),
        "95% interval": intervals(power["low"], power["high"], 2, leading_zero=False),
    }
    section = Section("Planning, on simulated studies")
    section.tables = [
        Table("Power", sizes[0] | columns, source="planning/power"),
        Table("Recovery", sizes[1] | recovery_columns(recovery), RECOVERY_NOTE, "planning/recovery"),
    ]
    for key, rows in power[power["assumed"] != 0].groupby(QUANTITY, dropna=False):
        enough = rows[rows["power"] >= ENOUGH_POWER].sort_values(["participants", "trials"])
        best = enough.iloc[0] if len(enough) else rows.loc[rows["power"].idxmax()]
        verdict = "the smallest with enough power is" if len(enough) else "none has enough power; the best is"
        section.findings.append(
            f"Of the sizes tried for a difference of {rounded(best['assumed'])} in {quantity(*key)}, {verdict} "
            f"{best['participants']} participants with {best['trials']} trials: {best['power']:.0%} "
            f"({best['low']:.0%} to {best['high']:.0%})."
        )
    if lost := recovery.drop_duplicates(["participants", "runs", "trials"])["unconverged"].sum():
        section.cautions.append(
            f"{counted(lost, 'simulated study', 'simulated studies')} did not converge. Those count as detecting "
            "nothing, and are left out of recovery."
        )
    section.notes.append(
        f"Power is how often the 95% HDI excludes zero on the assumed side; {ENOUGH_POWER:.0%} counts as enough. It "
        "holds for the assumed model and population."
    )
    section.figures.append("planning")
    return [section]
