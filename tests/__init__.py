import os

# Test processes run side by side, and idle threads that spin would starve one another.
os.environ.setdefault("OMP_NUM_THREADS", "1")
