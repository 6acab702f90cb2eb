-- The mean norm of the edit at each layer, from 0. Controls are sized by their ablation's.
ALTER TABLE generations ADD COLUMN layer_norms DOUBLE[];
