"""A running `vidgenre serve`."""
