"""What all results can do with the blocks and tables that their analysis gives the report."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import GlottoscopeError
from ..store import Store

if TYPE_CHECKING:
    import altair as alt

    from ..citing import Paragraph
    from ..figures.blocks import Block
    from ..figures.table import Table
    from .analysis import Analysis


class Result:
    """The base of all results. A part of another result has no origin, and overrides `_blocks`."""

    _origin: "tuple[Analysis[Any, Any], Path] | None" = None  # its analysis, and the cache's folder

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # A dataclass would write its own, with every row in it.
        cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def figures(
        self, layer: int | None = None, sentences: int = 1
    ) -> "dict[str, alt.TopLevelMixin]":
        """The charts that the pages draw, by name, with the main one first.

        layer: For the figures that show one layer. By default the middle one.
        sentences: How many of the first sentences get a picture of their trees.
        """
        from ..figures.files import whole_chart
        from ..figures.gallery import by_name, figures_of

        found = by_name(figures_of(self._blocks(layer, sentences), layer))
        return {name: whole_chart(figure) for name, figure in found.items()}

    def methods(self) -> "Paragraph":
        """A paragraph on how they were made, as `text` or `latex`, with references as `bibtex`."""
        from .paragraph import paragraph

        analysis, store = self._source()
        return paragraph(analysis, store)

    def __repr__(self) -> str:
        from ..figures.notebook import short_table

        return f"{self._heading}\n{short_table(self._table)}" if self._table else self._heading

    def _repr_html_(self) -> str:
        from ..figures.gallery import figures_of
        from ..figures.notebook import result_html

        main = next(figures_of(self._blocks(None, 0)), None)
        return result_html(self._heading, self._table, main)

    def _blocks(self, layer: int | None, sentences: int) -> Iterable["Block"]:
        analysis, store = self._source()
        return blocks_at(analysis, self, store, layer, sentences)

    def _source(self) -> "tuple[Analysis[Any, Any], Store]":
        if not self._origin:
            raise GlottoscopeError("This is a part of another result. Ask that one.")
        return self._origin[0], Store(self._origin[1])

    def _tables(self) -> list["Table"]:
        if not self._origin:
            return []
        analysis, _ = self._origin
        return [*analysis.joint_tables([(analysis, self)]), *analysis.tables(self)]

    @cached_property
    def _table(self) -> "Table | None":
        return next((table for table in self._tables() if table.rows), None)

    @property
    def _heading(self) -> str:
        subject = self._origin[0].subject if self._origin else getattr(self, "subject", "")
        partial = ", not complete" * (not getattr(self, "complete", True))
        return f"{type(self).__name__}: {subject}{partial}"


def with_origin(results: Any, analysis: "Analysis[Any, Any]", store: Store) -> None:
    """Tell `results` where they come from, before they are given to a user."""
    if isinstance(results, Result):
        vars(results)["_origin"] = analysis, store.folder


def blocks_at(
    analysis: "Analysis[Any, Any]", results: Any, store: Store, layer: int | None, sentences: int
) -> Iterable["Block"]:
    """The analysis's blocks, with `layer` in those that show a single one."""
    if layer is not None:
        if layer not in (layers := getattr(results, "layers", None) or [layer]):
            label = analysis.model.label
            raise GlottoscopeError(
                f"There is no layer {layer}: {label} has layers 0 to {layers[-1]}."
            )
        (analysis := copy(analysis)).shown_layer = layer
    return analysis.blocks(results, store, sentences)
