"""Rebuild core/scoring/typology/uriel.csv.gz from URIEL+.

    pip install "urielplus[imputation]==1.3.2"
    python tools/build_typology.py

Use an environment of its own. It takes some 4 GB and a quarter of an hour.
"""

import gzip
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from urielplus.urielplus import URIELPlus

DESTINATION = Path(__file__).parents[1] / "core/scoring/typology/uriel.csv.gz"
# Not APiCS, which would give Afrikaans the features of a creole.
DATABASES = ("UPDATED_SAPHON", "BDPROTO", "GRAMBANK", "GLOTTOLOG")


def imputed() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each Glottocode's features after Soft-Impute, and which of them were known before."""
    uriel = URIELPlus()
    uriel.integrate_custom_databases(*DATABASES)
    known = uriel.aggregate()[..., 0] >= 0
    np.random.seed(0)
    features = uriel.imputation_interface(strategy="softimpute", test_quality=False)
    features = features.set_index("language")
    return features, pd.DataFrame(known, features.index, features.columns)


def write(features: pd.DataFrame, known: pd.DataFrame) -> None:
    """A row for each ISO 639-3 language that has any data. A vector is a string of 0 and 1."""
    tables = files("urielplus.database.urielplus_csvs")
    codes = pd.read_csv(str(tables / "uriel_glottocode_map.csv"), keep_default_na=False)
    rows = pd.DataFrame(index=features.index.rename("glottocode"))
    rows["iso"] = codes.groupby("glottocode")["iso_code"].agg(" ".join)
    syntactic = features.columns.str.startswith("S_")
    for name, columns in (("syntactic", syntactic), ("other", ~syntactic)):
        rows[f"{name}_known"] = known.loc[:, columns].sum(axis=1)
        vectors = features.loc[:, columns].to_numpy()
        assert np.isin(vectors, (0, 1)).all()
        rows[name] = ["".join(row) for row in vectors.astype(int).astype(str)]
    text = rows[known.any(axis=1) & rows["iso"].notna()].sort_index().to_csv(lineterminator="\n")
    DESTINATION.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    write(*imputed())
