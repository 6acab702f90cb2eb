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
