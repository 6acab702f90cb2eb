from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, model_validator

from ...errors import GlottoscopeError
from ...models.presets import SMALL_TRANSLATOR
from ...options import LISTED, Count, Number, Text, Whole, listed, option, output
from ..settings import Names, model_option
from ..translation.settings import AxisSettings

Control = Literal["unrelated", "random", "orthogonal"]
Preset = Literal["romance", "germanic", "null-pairs"]


def _controls(value: Any) -> Any:
    return get_args(Control) * value if isinstance(value, bool) else listed(value)


def _doses(alphas: tuple[float, ...]) -> tuple[float, ...]:
    if not any(alphas) or min(alphas) < 0:
        raise ValueError("doses are numbers from 0 up, and one must be above 0")
    return alphas


class SweepSettings(AxisSettings):
    command = "sweep"
    model: Text = model_option(SMALL_TRANSLATOR)
    pairs: Names = option((), "As in gl/es: translate into Galician with the Spanish axis removed.")
    presets: Annotated[tuple[Preset, ...], LISTED] = option(
        (), "The thesis's pairs, both ways.", flag="--preset"
    )
    reverse: bool = option(False, "Add each pair's reverse.", label="Add each pair's reverse")
    alphas: Annotated[tuple[Number, ...], LISTED, AfterValidator(_doses)] = option(
        (0.1, 0.2, 0.3, 0.4, 0.5), "The doses: how much of the axis is removed."
    )
    layers: Annotated[tuple[Whole, ...], LISTED] = option(
        (), "The layers to edit.", usual="selected as by geometry"
    )
    controls: Annotated[tuple[Control, ...], BeforeValidator(_controls)] = option(
        (), "The controls to add.", flag="--control", all_flag="--controls"
    )
    unrelated: Text | None = option(
        None,
        "The unrelated control's language.",
        metavar="LANGUAGE",
        usual="automatic",
        label="Unrelated language",
    )
    positions: Literal["all", "generated"] = option(
        "all",
        "Edit the prompt too, or only where the answer is predicted.",
        label="Edited positions",
    )
    edited_trees: Count = option(
        0,
        "Also store the first N sentences' trees at each dose, for the Ablation page's demo.",
        metavar="N",
    )
    summary: Path | None = output(
        "Write each dose's means and intervals, also for the good and bad groups."
    )

    @model_validator(mode="after")
    def _has_pairs(self) -> Self:
        if not self.pairs and not self.presets:
            raise GlottoscopeError("Choose pairs, such as gl/es, or a preset.")
        return self

    @property
    def pages(self) -> tuple[str, ...]:
        return ("Ablation",)

    @property
    def details(self) -> list[str]:
        pairs = ", ".join([*self.pairs, *self.presets])
        return [pairs, *["with controls"] * bool(self.controls), *super().details]
