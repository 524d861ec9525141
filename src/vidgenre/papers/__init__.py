"""The 2011 and 2012 systems: all that only their recipes need, besides `descriptors`.

Nothing below imports this package. It registers itself by subclassing `Recipe`.
"""

from vidgenre.papers.paper_recipe import PaperRecipe

__all__ = ["PaperRecipe"]
