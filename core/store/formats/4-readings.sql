-- A model's loss on a reference translation, which it reads after the prompt and under an edit.
CREATE TABLE readings (
    prompt VARCHAR NOT NULL,          -- key of the model, the prompt and the reference
    edit VARCHAR NOT NULL,            -- as in generations
    losses FLOAT[] NOT NULL,          -- in nats, for each token of the reference and its end token
    tokens VARCHAR[],                 -- the text of each; only in the unedited row
    unknown INTEGER,                  -- how many of them the vocabulary lacks; likewise
    norm_removed DOUBLE NOT NULL,
    share_removed DOUBLE NOT NULL,
    layer_norms DOUBLE[] NOT NULL
);
