"""Recipes: how to sample, which channels to use and how to fuse them, as TOML files."""

from vidgenre.recipes.files import builtin_recipes, read_recipe
from vidgenre.recipes.recipe import Recipe

__all__ = ["Recipe", "builtin_recipes", "read_recipe"]
