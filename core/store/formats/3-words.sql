-- A tree of words has its words as `tokens`, and their last pieces as `token_ids`.
-- Each node's start and stop in the text, in characters. Null in trees of earlier formats.
ALTER TABLE trees ADD COLUMN spans INTEGER[][];

CREATE TABLE links (
    aligner VARCHAR NOT NULL,         -- key of the aligner and its layer
    words_a VARCHAR NOT NULL,         -- key of a text and its words; the smaller of the two
    words_b VARCHAR NOT NULL,
    linked_a USMALLINT[] NOT NULL,    -- for each link, its word in each sentence, from 0
    linked_b USMALLINT[] NOT NULL
);
CREATE TABLE alignments (             -- of two languages' mean states, over the chosen sentences
    alignment VARCHAR NOT NULL,       -- key of the metric, the layer and the sentences' trees
    values DOUBLE[] NOT NULL          -- by sentence; for CKA, its value and its standard error
);
