"""The Languages page's parts."""
