"""A geometry study's results, and the tables that are made of them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import GlottoscopeError
from ...geometry.axes import second_half
from ...geometry.projections import MEASURES, Floats, family_pairs, late_identity, select_layers
from ...geometry.resampling import reach, selected_shares
from ...statistics import BOOTSTRAP, Estimate, Groups, bootstrap_mean
from ...store import Store
from ...store.export import signed_table, with_signature, write_rows
from ...store.geometry import stored_projections
from ...store.schema import PROBES
from ...store.store import query_tables
from ..checks import check_choice
from ..result import Result
from ..translation.axes import Axes
from ..translation.settings import AxisSettings
from .diagnostics import AxisDiagnostics
from .intervals import SELECTING, Spread
from .step import LENGTH_ONLY, GeometryStep


class _Projected(NamedTuple):
    """One language's sentences. The arrays are (sentences, axes, layers)."""

    sentences: pa.Table
    projection: Floats
    identity: Floats

    def groups(self, rows: np.ndarray | None = None) -> Groups:
        sentences = self.sentences if rows is None else self.sentences.take(rows)
        return Groups.of(sentences["document"].to_pylist(), sentences["text"].to_pylist())

    def measure(self, name: str) -> Floats:
        check_choice("measure", name, MEASURES)
        values = self.identity if name.endswith("cosine") else self.projection
        return values if name.startswith("signed") else np.abs(values)


@dataclass(frozen=True, eq=False)
class Geometry(Result):
    """Where each language's states lie along the languages' axes, as far as that is stored."""

    _step: GeometryStep
    _notes: list[str]
    _store: Store
    families: Sequence[tuple[str, ...]]
    _settings: AxisSettings
    _rows: pa.Table

    @classmethod
    def read(
        cls,
        step: GeometryStep,
        notes: list[str],
        store: Store,
        families: Sequence[tuple[str, ...]],
        settings: AxisSettings,
    ) -> Self:
        rows = stored_projections(store, step.manifest, step.axis_rows)
        return cls(step, notes, store, families, settings, rows)

    @property
    def languages(self) -> list[str]:
        return list(self._projected)

    @property
    def axis_languages(self) -> list[str]:
        return list(self._step.axis_keys)

    @property
    def axes(self) -> Axes:
        return self._step.axes

    @property
    def layers(self) -> range:
        return self._step.layers

    @property
    def sentences(self) -> int:
        return pc.count_distinct(self._rows["sentence"]).as_py()

    @cached_property
    def complete(self) -> bool:
        return self._step.complete(self._store)

    @cached_property
    def notes(self) -> list[str]:
        return [*self._notes, *self._step.axes.unknown_notes(self.axis_languages, self._store)]

    @property
    def signature(self) -> str:
        selection = f"{self._settings.select_by}+{self._settings.threshold:g}sd"
        partial = None if self.complete else self.sentences
        drawn = {"bootstrap": BOOTSTRAP, "axis-bootstrap": self._axis_unit(*self.axis_languages)}
        return self._step.signature.plus({"selection": selection, **drawn, "partial": partial})

    def rows(self) -> pa.Table:
        """For each sentence, language, axis and layer: the signed projection and the cosine."""
        sql = """SELECT sentence, language, axis, unnest(range(len(projection)))::INTEGER AS layer,
            unnest(projection) AS projection, unnest(identity) AS identity FROM projected"""
        return with_signature(query_tables(sql, projected=self._rows), self.signature)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write `rows()` as .csv, .parquet or .jsonl."""
        write_rows(self.rows(), Path(path))

    def curves(self, measure: str = "magnitude") -> pa.Table:
        """The mean of `measure` with its 95% interval, for each language, axis and layer."""
        table, units = [], {axis: self._axis_unit(axis) for axis in self.axis_languages}
        for language, found in self._projected.items():
            values = found.measure(measure)
            estimate = bootstrap_mean(values.reshape(len(values), -1), found.groups())
            if spreads := self._spreads_of(language):
                ends = [
                    np.stack([own.low, own.high])[:, MEASURES.index(measure)] for own in spreads
                ]
                least = -np.inf if measure.startswith("signed") else 0
                estimate = _reaching(estimate, np.hstack(ends), least)
            table += [
                {"language": language, "axis": axis, "layer": layer, "measure": measure}
                | estimate.columns("mean", column)
                | {"sentences": len(values), "resampled": estimate.resampled}
                | {"axes_resampled": units[axis]}
                for column, (axis, layer) in enumerate(product(self.axis_languages, self.layers))
            ]
        return signed_table(table, self.signature)

    def containment(self) -> pa.Table:
        """The identity score rho of each language on each axis, with its 95% interval."""
        table = []
        for language, found in self._projected.items():
            estimate = bootstrap_mean(late_identity(found.identity), found.groups())
            if spreads := self._spreads_of(language):
                estimate = _reaching(estimate, np.stack([own.rho for own in spreads], axis=1))
            table += [
                {"language": language, "axis": axis}
                | estimate.columns("rho", column)
                | {"sentences": len(found.sentences), "resampled": estimate.resampled}
                | {"axes_resampled": self._axis_unit(axis)}
                for column, axis in enumerate(self.axis_languages)
            ]
        return signed_table(table, self.signature)

    def asymmetry(self) -> pa.Table:
        """delta_rho = rho(language -> axis) - rho(axis -> language), for each pair of each family.

        It is paired, over the sentences that both languages have.
        """
        table = []
        for family, a, b in self._pairs():
            first, second = (self._projected[t].sentences["sentence"].to_numpy() for t in (a, b))
            both, ours, theirs = np.intersect1d(first, second, return_indices=True)
            if len(both):
                there, back = self._late(a, b)[ours], self._late(b, a)[theirs]
                estimate = bootstrap_mean((there - back)[:, None], self._projected[a].groups(ours))
                if self._spreads:
                    draws = self._spreads[a, b].paired - self._spreads[b, a].paired
                    estimate = _reaching(estimate, reach(draws[None].astype(float)))
                table.append(
                    {"family": family, "language": a, "axis": b}
                    | {"forward": there.mean(), "reversed": back.mean()}
                    | estimate.columns("delta_rho", 0)
                    | {"sentences": len(both), "resampled": estimate.resampled}
                    | {"axes_resampled": self._axis_unit(a, b)}
                )
        return signed_table(table, self.signature)

    def select(self, language: str, axis: str) -> tuple[list[int], float]:
        """The layers that the thesis's rule selects for one pair, and the level they reach."""
        if language not in self._projected or axis not in self.axis_languages:
            raise GlottoscopeError(f"There are no projections for {language}/{axis}.")
        values = self._projected[language].measure(self._settings.select_by)
        curve = values[:, self.axis_languages.index(axis)].mean(axis=0)
        return select_layers(curve, self._settings.threshold)

    def selection(self) -> pa.Table:
        """For each pair of each family, its selected `layers` and their `level`."""
        table = [
            {"family": family, "language": a, "axis": b}
            | dict(zip(("layers", "level"), self.select(a, b), strict=True))
            for family, a, b in self._pairs()
        ]
        return signed_table(table, self.signature)

    def selection_shares(self) -> pa.Table:
        """For each pair and layer of the second half, the `share` of resamples that select it.

        They draw both the measured and the axis sentences again. `selected` is the choice on the
        sentences as they are. It is empty where the axis sentences are not resampled.
        """
        table, measure = [], SELECTING.index(self._settings.select_by)
        for family, a, b in self._pairs() if self._spreads else ():
            layers, standings = self.select(a, b)[0], self._spreads[a, b].standings[measure]
            shares = selected_shares(standings, self._settings.threshold)
            table += [
                {"family": family, "language": a, "axis": b, "layer": layer}
                | {"selected": layer in layers, "share": share}
                for layer, share in zip(second_half(self.layers[-1]), shares, strict=True)
            ]
        return signed_table(table, self.signature)

    def family_layers(self) -> dict[str, list[int]]:
        """The layers that all of a family's pairs select, which may be none."""
        common: dict[str, list[int]] = {}
        for family, a, b in self._pairs():
            layers, _ = self.select(a, b)
            common[family] = [layer for layer in common.get(family, layers) if layer in layers]
        return common

    def pair_sentences(self, language: str, axis: str) -> pa.Table:
        """The sentences behind one rho, the highest first."""
        rows = self._projected[language].sentences.append_column(
            "rho", [self._late(language, axis)]
        )
        return rows.sort_by([("rho", "descending")])

    def probes(self) -> pa.Table:
        """Out-of-fold accuracy by language and layer, beside `chance` and `length_only`."""
        step = self._step
        rows = self._store.rows(PROBES, step.probe_keys.values()).to_pydict()
        correct = dict(zip(rows["probe"], rows["correct"], strict=True))
        table: list[dict[str, Any]] = []
        for language, labels in step.labels.items():
            found = [correct.get(step.probe_keys[language, k]) for k in [*self.layers, LENGTH_ONLY]]
            if None not in found:
                items = step.probed_items(language)
                groups = Groups.of([i.document for i in items], [i.source for i in items])
                estimate = bootstrap_mean(np.array(found, float).T, groups)
                good = np.mean(list(labels.values()))
                table += [
                    {"language": language, "layer": layer}
                    | estimate.columns("accuracy", layer)
                    | {"chance": max(good, 1 - good), "length_only": estimate.mean[-1]}
                    | {"sentences": len(groups), "resampled": estimate.resampled}
                    for layer in self.layers
                ]
        return signed_table(table, self.signature)

    @cached_property
    def diagnostics(self) -> AxisDiagnostics:
        return AxisDiagnostics(self._step, self._store, self.signature)

    @cached_property
    def _projected(self) -> dict[str, _Projected]:
        found, axes = {}, len(self.axis_languages)
        for language in self._step.languages:
            if len(rows := self._rows.filter(pc.field("language") == language)):
                sentences = rows.select(["sentence", "document", "text"])[::axes]
                projection, identity = (
                    pc.list_flatten(rows[name]).to_numpy().reshape(len(sentences), axes, -1)
                    for name in ("projection", "identity")
                )
                found[language] = _Projected(sentences, projection, identity)
        return found

    @cached_property
    def _spreads(self) -> dict[tuple[str, str], Spread]:
        """By language and axis. Empty where only the measured sentences are resampled."""
        intervals = self._step.intervals
        whole = len(self._rows) == len(self._step.items) * len(self.axis_languages)
        return intervals.read(self._store) if intervals and whole else {}

    def _spreads_of(self, language: str) -> list[Spread]:
        return [self._spreads[language, axis] for axis in self.axis_languages if self._spreads]

    def _axis_unit(self, *axes: str) -> str | None:
        """What is resampled of these axes' sentences, if anything is."""
        intervals = self._step.intervals
        return (
            intervals.groups.unit if intervals and self._spreads and self.axes.made(axes) else None
        )

    def _late(self, language: str, axis: str) -> Floats:
        return late_identity(self._projected[language].identity[:, self.axis_languages.index(axis)])

    def _pairs(self) -> list[tuple[str, str, str]]:
        return [
            (",".join(family), a, b)
            for family in self.families
            for a, b in family_pairs(family)
            if a in self._projected and b in self._projected
        ]


def resampled_units(row: Mapping[str, Any]) -> str:
    """What a row's interval resamples, as in "sentences and axis documents"."""
    return row["resampled"] + (f" and axis {unit}" if (unit := row["axes_resampled"]) else "")


def _reaching(estimate: Estimate, ends: Floats, least: float = -np.inf) -> Estimate:
    """With intervals that reach as far as `ends` (2, columns). A single sentence still has none."""
    low, high = np.where(np.isnan(estimate.low), np.nan, np.maximum(estimate.mean + ends, least))
    return replace(estimate, low=low, high=high)
