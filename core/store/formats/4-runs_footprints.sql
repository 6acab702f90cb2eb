-- A hash of each row that a finished run claims, so that deleting another run is quick.
ALTER TABLE run_summaries ADD COLUMN footprint UBIGINT[];
