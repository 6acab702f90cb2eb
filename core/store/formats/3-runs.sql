-- JSON: the models, scorer and methods that the run's rows are keyed by. In runs of format 2 it is
-- null, and format_2.py works it out.
ALTER TABLE runs ADD COLUMN pinned VARCHAR;

-- A run's sentences are in run_corpora, and these held only copies.
DROP TABLE studies;
DROP TABLE manifests;
DROP TABLE geometry_manifests;
DROP TABLE sweep_sources;
DROP TABLE sweep_conditions;
