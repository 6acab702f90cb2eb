"""What the runner needs to know of a study."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Protocol

import pyarrow as pa

from ..models.host import ModelHost
from ..models.identity import ModelRef
from ..store import Store
from ..store.schema import Table


class Unit(Protocol):
    """A pure function from its own fields to rows of `table`. It never reads the store.

    Keys belong to the rows; how items were grouped into units leaves no trace in them.
    """

    table: ClassVar[Table]

    @property
    def model(self) -> ModelRef | None:
        """The model that `run` will ask the host for."""

    @property
    def items(self) -> int:
        """How many of its stage's items it completes."""

    @property
    def cost(self) -> int:
        """Its share of its stage's cost."""

    def run(self, host: ModelHost) -> pa.Table: ...


@dataclass(frozen=True)
class Stage:
    """Missing items of one kind. Stages with one name are reported as one."""

    name: str
    items: int
    cost: int  # in any measure that time is proportional to, such as tokens
    units: Callable[[], Iterable[Unit]]  # called once all earlier stages are committed


class Study(Protocol):
    """Frozen settings that say which results are wanted."""

    @property
    def key(self) -> str: ...

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        """The stages for what `store` lacks, in order. Refuses bad input before any long work."""

    def record(self) -> Mapping[Table, pa.Table]:
        """The rows that list this study in the store: its settings and its manifest."""
