-- JSON: the methods that the run's rows are keyed by. Null in runs of earlier formats.
ALTER TABLE runs ADD COLUMN methods VARCHAR;
