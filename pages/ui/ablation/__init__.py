"""The Ablation page's parts."""
