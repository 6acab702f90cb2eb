"""The line that names all that affects a result."""

from collections.abc import Mapping


class Signature(str):
    """Text such as "model:…|dtype:float32", which keeps its `fields`."""

    fields: tuple[tuple[str, object], ...] = ()

    def plus(self, more: Mapping[str, object]) -> "Signature":
        """A field that is None is left out, and one that is True has only its name."""
        fields = (*self.fields, *(field for field in more.items() if field[1] is not None))
        made = Signature("|".join(k if v is True else f"{k}:{v}" for k, v in fields))
        made.fields = fields
        return made
