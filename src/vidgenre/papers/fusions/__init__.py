"""The papers' two ways to combine channels: learned (2012) and weighted by hand (2011)."""
