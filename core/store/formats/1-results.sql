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
