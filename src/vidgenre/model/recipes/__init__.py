"""Recipes: how to sample, which channels to use and how to fuse them, as TOML files."""

from vidgenre.model.recipes.recipe import Recipe
from vidgenre.model.recipes.recipe_files import builtin_recipes, read_recipe, recipe_from_data

__all__ = ["Recipe", "builtin_recipes", "read_recipe", "recipe_from_data"]
