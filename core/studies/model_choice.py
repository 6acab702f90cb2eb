"""From the model that a user names to the weights that results are keyed by."""

import logging
import os

from ..models.devices import resolve_dtype
from ..models.identity import ModelRef, ModelUnavailable, canonical_name, identify
from ..store import Store
from ..store.history import last_revision


def choose_model(model: str | os.PathLike[str], dtype: str, device: str, store: Store) -> ModelRef:
    """The model as it is now or, where it cannot be had, as it was in its latest study."""
    name = canonical_name(model)
    dtype = resolve_dtype(dtype, device, store.memos)
    try:
        return identify(name, dtype, store.memos)
    except ModelUnavailable as error:
        revision = last_revision(store, name)
        if revision is None:
            raise
        logging.getLogger("glottoscope").warning("%s Looking for its stored results.", error)
        return ModelRef(name, revision, dtype)
