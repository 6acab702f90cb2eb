"""What several analyses share: axes, prompts, translations and their scores."""
