"""The file's tables and its format version."""

from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from ..errors import StoreError


@dataclass(frozen=True)
class Table:
    """A kind of row. Rows never change: one whose `key` is there already is not added.

    The store checks that itself, under its lock, as an index would slow every opening of the file.
    """

    name: str
    key: tuple[str, ...]


TREES = Table("trees", ("tree",))
DISTANCES = Table("distances", ("shape_a", "shape_b", "method"))
LOSSES = Table("losses", ("tree", "method"))
SIMILARITIES = Table("similarities", ("tree_a", "tree_b", "method"))
STUDIES = Table("studies", ("study",))
MANIFESTS = Table("manifests", ("study", "sentence", "language"))
MODELS = Table("models", ("revision",))
CENTRES = Table("centres", ("centre",))
GENERATIONS = Table("generations", ("prompt", "edit"))
SCORES = Table("scores", ("scoring", "output"))
INSPECTIONS = Table("inspections", ("inspection", "output"))
SWEEP_SOURCES = Table("sweep_sources", ("study", "sentence", "target"))
SWEEP_CONDITIONS = Table("sweep_conditions", ("study", "target", "axis", "control", "alpha"))
STATES = Table("states", ("state",))  # kept beside the file: see states.py
PROJECTIONS = Table("projections", ("state", "axis"))
MAPS = Table("maps", ("map",))
PROBES = Table("probes", ("probe",))
GEOMETRY_MANIFESTS = Table("geometry_manifests", ("study", "sentence", "language"))
RUNS = Table("runs", ("run",))
RUN_CORPORA = Table("run_corpora", ("run", "role"))

# Step n turns format n - 1 into format n. A released step never changes; add another.
MIGRATIONS = (
    """
    CREATE TABLE format (version INTEGER NOT NULL);
    INSERT INTO format VALUES (0);

    CREATE TABLE trees (
        tree VARCHAR NOT NULL,            -- key of the model, precision, text and settings
        shape VARCHAR NOT NULL,           -- key of `heads`
        size INTEGER NOT NULL,            -- tokens in the tree
        unknown INTEGER NOT NULL,         -- those of them that the vocabulary lacks
        layers INTEGER NOT NULL,
        token_ids INTEGER[] NOT NULL,
        tokens VARCHAR[] NOT NULL,
        heads USMALLINT[][] NOT NULL      -- by layer, from 0, then by token
    );
    CREATE TABLE distances (
        shape_a VARCHAR NOT NULL,         -- the smaller of the two names: see structure.py
        shape_b VARCHAR NOT NULL,
        method INTEGER NOT NULL,
        ted USMALLINT[] NOT NULL,         -- by layer, from 0
        shared_edges USMALLINT[]          -- likewise; null unless the sizes are equal
    );
    CREATE TABLE losses (
        tree VARCHAR NOT NULL,
        method INTEGER NOT NULL,
        loss DOUBLE                       -- mean over the predicted tokens; null if there is none
    );
    CREATE TABLE similarities (           -- of two sentences' mean states
        tree_a VARCHAR NOT NULL,          -- the smaller of the two keys
        tree_b VARCHAR NOT NULL,
        method INTEGER NOT NULL,
        cosine DOUBLE[] NOT NULL,         -- by layer, from 0
        l2 DOUBLE[] NOT NULL
    );
    CREATE TABLE studies (
        study VARCHAR NOT NULL,
        kind VARCHAR NOT NULL,
        model VARCHAR NOT NULL,
        revision VARCHAR NOT NULL,
        settings VARCHAR NOT NULL,        -- JSON
        signature VARCHAR NOT NULL,
        created TIMESTAMP NOT NULL        -- UTC
    );
    CREATE TABLE manifests (
        study VARCHAR NOT NULL,
        sentence INTEGER NOT NULL,
        language VARCHAR NOT NULL,
        position INTEGER NOT NULL,        -- of the language among the study's
        document VARCHAR,
        text VARCHAR NOT NULL,
        tree VARCHAR NOT NULL
    );

    CREATE TABLE models (
        revision VARCHAR NOT NULL,
        kind VARCHAR NOT NULL,
        blocks INTEGER NOT NULL,
        has_chat_template BOOLEAN NOT NULL
    );
    CREATE TABLE centres (                -- mean states of axis sentences
        centre VARCHAR NOT NULL,          -- key of the model, the pooling and the prompted texts
        unknown_share DOUBLE NOT NULL,    -- of the sentences' tokens
        mean FLOAT[][] NOT NULL,          -- by layer, from 0
        even FLOAT[][] NOT NULL,          -- the same of every second sentence, from the first
        odd FLOAT[][] NOT NULL            -- and of the others
    );
    CREATE TABLE generations (
        prompt VARCHAR NOT NULL,          -- key of the model, the prompt and the decoding
        edit VARCHAR NOT NULL,            -- key of the axes, layers and dose; 'none' if unedited
        output VARCHAR NOT NULL,
        cut_off BOOLEAN NOT NULL,
        norm_removed DOUBLE NOT NULL,
        share_removed DOUBLE NOT NULL
    );
    CREATE TABLE scores (
        scoring VARCHAR NOT NULL,         -- key of the scorer, the source and the reference
        output VARCHAR NOT NULL,
        score DOUBLE NOT NULL,
        statistics DOUBLE[] NOT NULL      -- what a corpus score is summed from
    );
    CREATE TABLE inspections (
        inspection VARCHAR NOT NULL,      -- key of the source and the candidate languages
        output VARCHAR NOT NULL,
        output_language VARCHAR,
        empty BOOLEAN NOT NULL,
        copied BOOLEAN NOT NULL,
        repetitive BOOLEAN NOT NULL
    );
    CREATE TABLE sweep_sources (
        study VARCHAR NOT NULL,
        sentence INTEGER NOT NULL,
        target VARCHAR NOT NULL,
        document VARCHAR,
        source VARCHAR NOT NULL,
        reference VARCHAR,
        prompt VARCHAR NOT NULL,
        scoring VARCHAR,                  -- null if it is not scored
        inspection VARCHAR NOT NULL
    );
    CREATE TABLE sweep_conditions (
        study VARCHAR NOT NULL,
        position INTEGER NOT NULL,
        target VARCHAR NOT NULL,
        axis VARCHAR NOT NULL,
        control VARCHAR NOT NULL,
        alpha DOUBLE NOT NULL,
        edit VARCHAR NOT NULL
    );

    CREATE TABLE projections (
        state VARCHAR NOT NULL,           -- key of the model, the pooling and the prompted text
        axis VARCHAR NOT NULL,            -- key of its two centres
        projection DOUBLE[] NOT NULL,     -- by layer, from 0
        identity DOUBLE[] NOT NULL
    );
    CREATE TABLE maps (
        map VARCHAR NOT NULL,             -- key of the states, the axes and the layer
        points DOUBLE[][] NOT NULL,
        axes DOUBLE[][] NOT NULL,
        explained DOUBLE NOT NULL
    );
    CREATE TABLE probes (
        probe VARCHAR NOT NULL,           -- key of the states, their labels and the layer
        correct BOOLEAN[] NOT NULL        -- by sentence, out of fold
    );
    CREATE TABLE geometry_manifests (
        study VARCHAR NOT NULL,
        sentence INTEGER NOT NULL,
        language VARCHAR NOT NULL,
        document VARCHAR,
        text VARCHAR NOT NULL,
        state VARCHAR NOT NULL
    );
    """,
    """
    CREATE TABLE runs (                   -- what a user asked for, which may take several studies
        run VARCHAR NOT NULL,
        kind VARCHAR NOT NULL,
        model VARCHAR NOT NULL,
        revision VARCHAR NOT NULL,
        against_revision VARCHAR,         -- of a second model
        settings VARCHAR NOT NULL,        -- JSON
        signature VARCHAR NOT NULL,       -- as far as it was known at the start
        created TIMESTAMP NOT NULL        -- UTC
    );
    CREATE TABLE run_corpora (            -- runs from format 1 have none until they are resumed
        run VARCHAR NOT NULL,
        role VARCHAR NOT NULL,            -- 'corpus' or 'axes'
        content VARCHAR NOT NULL          -- JSON: the sentences that the run chose
    );
    INSERT INTO runs BY NAME
    SELECT study AS run, * EXCLUDE (study), (
        SELECT any_value(other.revision) FROM studies other
        WHERE ends_with(
            regexp_extract(own.signature, '[|]against:[^|]*'), '@' || left(other.revision, 12)
        )
    ) AS against_revision
    FROM studies own;
    """,
)
FORMAT_VERSION = len(MIGRATIONS)


def read_version(connection: DuckDBPyConnection, path: Path) -> int:
    """The file's format, 0 if it is empty. Refuses a newer one and other programs' files."""
    tables = connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()
    if not tables:
        return 0
    if ("format",) not in tables:
        raise StoreError(f"{path} is not a Glottoscope cache. Choose another folder with --cache.")
    [(version,)] = connection.execute("SELECT version FROM format").fetchall()
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format {version}, from a newer Glottoscope; this one reads up to "
            f"{FORMAT_VERSION}. Upgrade, or choose another folder with --cache."
        )
    return version


def migrate(connection: DuckDBPyConnection, version: int) -> None:
    """Bring a file from `version` to the current format, wholly or not at all."""
    connection.begin()
    for step in MIGRATIONS[version:]:
        connection.execute(step)
    connection.execute("UPDATE format SET version = ?", [FORMAT_VERSION])
    connection.commit()
