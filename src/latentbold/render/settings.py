"""The `figures` section."""

from typing import Annotated

from pydantic import Field, model_validator

from latentbold.core.settings import Settings

BUNDLED_FONT = "DejaVu Sans"
OKABE_ITO = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"]
POINTS_PER_MM = 72 / 25.4
# In multiples of the font size: below these, panels have no room beside their labels.
NARROWEST = {"single_column": 22, "double_column": 48}

Color = Annotated[str, Field(pattern=r"^#[0-9A-Fa-f]{6}$")]


class Figures(Settings):
    """How the [figures](figures.md) look. A change here redraws them and refits nothing."""

    single_column: float = Field(85, ge=50, le=150, description="The width of a narrow figure, in mm.")
    double_column: float = Field(175, ge=110, le=300, description="The width of a wide figure, in mm.")
    font: str = Field(BUNDLED_FONT, description="The name of an installed font, such as `Arial`.")
    font_size: float = Field(7, ge=5, le=14, description="In points. Panel letters are larger; no text is smaller.")
    dpi: int = Field(300, ge=72, le=1200, description="Of the PNG, and of dense clouds of points in the PDF.")
    palette: list[Color] = Field(
        OKABE_ITO, min_length=3, description="The colours that levels take in turn, each in quotes."
    )
    colors: dict[str, Color] = Field({}, description='The colour of a level or group, as in `{older: "#CC79A7"}`.')
    labels: dict[str, Annotated[str, Field(min_length=1, max_length=80)]] = Field(
        {},
        description="What to print for a column, level, parameter, variable, model or region, "
        "as in `{rt: Response time (s)}`.",
    )

    @model_validator(mode="after")
    def _room(self) -> "Figures":
        for key, fewest in NARROWEST.items():
            if getattr(self, key) < (needed := round(fewest * self.font_size / POINTS_PER_MM)):
                raise ValueError(f"at a font_size of {self.font_size:g}, {key} must be {needed} mm or more")
        return self
