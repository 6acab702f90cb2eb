"""The Geometry page's parts."""
