-- Evidence for the prompt style, and a translation model's languages. Null in earlier formats.
ALTER TABLE models ADD COLUMN card VARCHAR;
ALTER TABLE models ADD COLUMN stops_at_turn_end BOOLEAN;
ALTER TABLE models ADD COLUMN sources VARCHAR;
ALTER TABLE models ADD COLUMN targets VARCHAR;
-- Whether the model reasoned and no answer followed.
ALTER TABLE generations ADD COLUMN unanswered BOOLEAN DEFAULT false;
