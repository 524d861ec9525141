"""Files on disk: atomic writes, checksummed folders and the feature cache."""
