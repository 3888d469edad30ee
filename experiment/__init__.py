"""Recipes, cached steps, model folders, the Translator and grids."""
