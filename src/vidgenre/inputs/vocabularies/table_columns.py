"""The columns of a genre list, under our headings or those of SKOS, in one language or several."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from vidgenre.inputs.columns import Schema
from vidgenre.inputs.headings import GENRE_LIST_HEADINGS

_PREFIX = re.compile(
    r"^\s*(?:<?https?://\S*[#/]|(?:skos|skosxl|owl|dct?|dcterms|rdfs)[:_. ])", re.I
)
# As in "prefLabel@de", "prefLabel_de", "prefLabel (en-GB)" or "prefLabel [de]".
_LANGUAGE = re.compile(r"(.+?) ?[@_.:(\[ -] ?([a-z]{2}(?:[-_]\w{2,4})?|(?<=@)[a-z]{3})[)\]]?", re.I)
_IN_LANGUAGES = ("name", "description", "scope_note", "other_names")
_REPEATABLE = ("other_names", "scope_note")


class _ListSchema(Schema):
    """Gives a column of text as "name@de", or as "name@" if its heading names no language."""

    def _split(self, heading: str) -> tuple[str, str]:
        """Return a heading without its prefix and its language, and that language."""
        if heading in self.chosen.values():
            return heading, ""
        bare = _PREFIX.sub("", heading[:200]).strip()
        tagged = _LANGUAGE.fullmatch(bare)
        # "Genre ID" and "Label no" are not in Indonesian and Norwegian.
        if not tagged or ("@" not in bare and tagged[2].lower() in ("id", "no", "nr")):
            return bare, ""
        if super().column_of(tagged[1]) in _IN_LANGUAGES:
            return tagged[1], tagged[2].lower().replace("_", "-")
        return bare, ""

    def column_of(self, heading: str) -> str | None:
        return super().column_of(heading) or super().column_of(self._split(heading)[0])

    def match(self, headings: Sequence[str], where: str) -> dict[str, list[int]]:
        found: dict[str, list[int]] = defaultdict(list)
        by_language: dict[str, list[str]] = defaultdict(lambda: [""] * len(headings))
        for place, (heading, language) in enumerate(map(self._split, headings)):
            if (column := self.column_of(heading)) in _REPEATABLE:
                found[f"{column}@{language}"].append(place)
            else:
                by_language[language][place] = heading
        for language, own in by_language.items():
            for column, places in super().match(own, where).items():
                found[f"{column}@{language}" if column in _IN_LANGUAGES else column] = places
        # The table's reader looks for a column that is called "name".
        names = [places for column, places in found.items() if column.startswith("name@")]
        return {**found, "name": names[0]} if names else dict(found)


GENRE_LIST: Schema = _ListSchema(
    {
        "name": "names genre genres genrename category categories categoryname label labels "
        "classname concept concepts preflabel preferredlabel preferredterm preferredname",
        "description": "descriptions desc definition meaning summary",
        "scope_note": "scopenotes scope usagenote sn",
        "other_names": "altlabel altlabels alternativelabel alternativelabels alternatelabel "
        "hiddenlabel hiddenlabels synonyms usedfor uf",
        "parent": "parentname parentid parentgenre parentcategory parenturi broader broaderterm "
        "broaderid broaderuri broaderconcept bt",
        "narrower": "narrowerterm narrowerterms nt",
        "id": "uniqueid genreid categoryid termid conceptid identifier",
        "uri": "iri concepturi termuri",
        "notation": "code",
        "retired": "deprecated isdeprecated obsolete",
        "status": "",
    },
    needed=("name",),
    lists=("parent",),
    headless=("name", "description"),
    translations=GENRE_LIST_HEADINGS,
)
