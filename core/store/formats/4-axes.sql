CREATE TABLE run_axes (               -- the user's own directions, so that a run needs no file
    run VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    vectors FLOAT[][] NOT NULL        -- by layer
);
CREATE TABLE axis_intervals (         -- one language on one axis, with the axis sentences resampled
    axis_interval VARCHAR NOT NULL,
    low DOUBLE[][] NOT NULL,          -- by measure and layer; all ends are distances from the estimate
    high DOUBLE[][] NOT NULL,
    rho DOUBLE[] NOT NULL,            -- the ends of its interval
    paired FLOAT[] NOT NULL,          -- by draw: how far rho moved on the sentences that both have
    standings FLOAT[][] NOT NULL      -- by measure and late layer: percentiles of its z-score
);
