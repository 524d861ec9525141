"""Which categories on a PeerTube are a library's labels."""

from __future__ import annotations

from vidgenre.inputs.peertube import Site, on_list, read_site
from vidgenre.library import videos
from vidgenre.library.answers import Selection
from vidgenre.library.catalogue_rows import chosen_list
from vidgenre.library.database import Database
from vidgenre.records import Example


class SiteRows:
    """Does for a PeerTube what `FacetRows` does for a manifest."""

    def __init__(self, database: Database, site: Site) -> None:
        failed = {}
        if database.exists:
            with database.reading() as connection:
                numbers = Selection(connection, status="failed").numbers()
                failed = videos.stored_fields(connection, numbers)
        self.categories = site.categories()
        self.examples = read_site(site, self.categories, {one["id"] for one in failed.values()})

    def labelled(self, database: Database) -> list[Example]:
        """Return the videos with only those categories that are on the list, if one was chosen."""
        return on_list(self.examples, chosen_list(database))
