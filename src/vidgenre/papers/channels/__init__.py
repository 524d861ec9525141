"""The papers' channels: from one kind of feature to a score for each genre."""
