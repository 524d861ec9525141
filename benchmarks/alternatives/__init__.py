"""Our own code beside the libraries that could do its work."""
