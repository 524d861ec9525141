"""The 2011 and 2012 systems: all that only their recipes need, besides `descriptors`.

The two `.toml` files are the recipes, and `PaperRecipe` runs them on the usual pipeline, through
its own `extractors`, `channels` and `fusions`. `detectors` is `vidgenre detectors train`.

Nothing below imports this package. It registers itself by subclassing `Recipe`.
"""

from vidgenre.papers.paper_recipe import PaperRecipe

__all__ = ["PaperRecipe"]
