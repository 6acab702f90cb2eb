"""Words, the links between translations, and the structure that they share."""
