"""Time and memory. The group is `speed`, but the script `speed.py` has that name here."""
