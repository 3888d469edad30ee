"""Studies: many recipes, run as a grid of cells, and collected in one report."""
