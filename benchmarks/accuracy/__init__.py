"""How often the genres are right."""
