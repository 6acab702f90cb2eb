ALTER TABLE runs ADD COLUMN name VARCHAR;  -- given by a user

-- What is slow to work out about a run, so that listing it is quick. Bundles do not hold it.
CREATE TABLE run_summaries (
    run VARCHAR NOT NULL,
    summary VARCHAR                        -- JSON; null while the run is not finished
);
