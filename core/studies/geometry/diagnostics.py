"""The axes themselves: how alike and how stable they are, and where they point."""

import os
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from safetensors.numpy import save

from ...geometry.projections import Floats
from ...store import Store
from ...store.export import replacing, signed_table
from ...store.schema import MAPS
from ...store.store import matrices
from .step import GeometryStep


class StateMap(NamedTuple):
    points: pa.Table  # sentence, language, text, x, y
    axes: pa.Table  # axis, x, y: the part of each unit axis that lies in the plane
    explained: float  # the share of the states' variance


@dataclass(frozen=True, eq=False)
class AxisDiagnostics:
    _step: GeometryStep
    _store: Store
    signature: str

    @cached_property
    def axes(self) -> dict[str, Floats]:
        """Each language's unit axis at each layer: (layers, hidden)."""
        return self._part("mean")

    def cosines(self) -> pa.Table:
        """The cosine between each two axes, by layer."""
        table = [
            {"axis_a": a, "axis_b": b, "layer": layer, "cosine": cosine}
            for a, b in product(self.axes, repeat=2)
            if a != b
            for layer, cosine in enumerate((self.axes[a] * self.axes[b]).sum(axis=1))
        ]
        return signed_table(table, self.signature)

    def stability(self) -> pa.Table:
        """The cosine between the axes of the even and of the odd axis sentences, by layer."""
        even, odd = self._part("even"), self._part("odd")
        table = [
            {"axis": tag, "layer": layer, "cosine": cosine}
            for tag in even
            for layer, cosine in enumerate((even[tag] * odd[tag]).sum(axis=1))
        ]
        return signed_table(table, self.signature)

    def state_map(self, layer: int) -> StateMap | None:
        """The principal plane of the first sentences' states, or None until it is stored."""
        step = self._step
        keys = [key for k, key in step.map_keys.items() if k <= layer]
        rows = self._store.rows(MAPS, keys)
        if layer not in step.map_keys or len(rows) < len(keys):
            return None
        rows = rows.take([rows["map"].to_pylist().index(key) for key in keys])
        # A component's sign is arbitrary. Follow the layer below, so that the picture stays put.
        points, *higher = matrices(rows["points"])
        signs = np.ones(2)
        for following in higher:
            signs = np.where((points * following).sum(axis=0) < 0, -1.0, 1.0)
            points = following * signs
        axes = matrices(rows["axes"])[-1] * signs
        names = ("sentence", "language", "text")
        columns = {name: [getattr(item, name) for item in step.mapped_items] for name in names}
        return StateMap(
            pa.table(columns | {"x": points[:, 0], "y": points[:, 1]}),
            pa.table({"axis": list(step.axis_keys), "x": axes[:, 0], "y": axes[:, 1]}),
            rows["explained"][-1].as_py(),
        )

    def safetensors(self) -> bytes:
        """A float32 tensor (layers, hidden) for each language, with the signature as metadata."""
        tensors = {tag: axis.astype(np.float32) for tag, axis in self.axes.items()}
        return save(tensors, {"signature": self.signature})

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the axes as safetensors."""
        with replacing(Path(path)) as draft:
            draft.write_bytes(self.safetensors())

    def _part(self, part: str) -> dict[str, Floats]:
        return self._step.axes.read(list(self._step.axis_keys), self._store, part)
