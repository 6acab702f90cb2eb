"""Translation while a language's axis is removed, dose by dose."""
