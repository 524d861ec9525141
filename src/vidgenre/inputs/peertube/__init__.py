"""A PeerTube server, or one channel or account on it, as an INPUT."""

from vidgenre.inputs.peertube.examples import on_list, read_site
from vidgenre.inputs.peertube.site import Site, site_of

__all__ = ["Site", "on_list", "read_site", "site_of"]
