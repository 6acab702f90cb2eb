"""Running many edits of few prompts without computing anything twice.

A token's state at a layer depends only on the text up to it, and on the edit if that has begun.
So a pass through the model starts with one state for each distinct text, and hooks split a state
when edits begin to differ. Attention is ours, through transformers' interface for that, and reads
keys and values from where they are kept once. All else is the model's own code.
"""
