from ...options import Count, Text, option
from ..sweep.settings import SweepSettings


class DemonstrationSettings(SweepSettings):
    """Those of the sweep that the sentence was typed into, and what was chosen of it."""

    command = "demonstration"
    pair: Text = option(..., "The pair that is shown.")
    edited_layers: tuple[Count, ...] = option(..., "Its layers.")

    @property
    def link(self) -> dict[str, str]:
        return {"view": "demo"}

    @property
    def details(self) -> list[str]:
        return [self.pair, *["steering"] * (self.edit == "steer")]
