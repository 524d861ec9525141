"""Reading a description as an archivist means it: what it covers, and what it sends elsewhere.

An encoder hardly notices "not". To it, "Do not use for recipes" is one more sentence about recipes.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from vidgenre.inputs import genre_key
from vidgenre.records import Genre


@dataclass(frozen=True)
class Exclusion:
    """What a term is not for, and the names of the terms that its note points to instead."""

    phrase: str
    use: tuple[str, ...] = ()


@dataclass(frozen=True)
class ScopeNote:
    """A genre's description, taken apart.

    Attributes:
        phrases: what counts for the genre, without words such as "Use for".
        excluded: what does not.
        received: what other genres' notes send to this one.
    """

    phrases: tuple[str, ...] = ()
    excluded: tuple[Exclusion, ...] = ()
    received: tuple[str, ...] = ()


def _any_of(*lines: str) -> str:
    """Join patterns, a line a language, into one that matches whole words."""
    return rf"(?<![\w-])(?:{'|'.join(lines)})(?![\w'’-])"


# Each table has English, German, French, Spanish, Portuguese, Italian, Dutch, the Scandinavian
# languages, Polish and Russian, in that order.
_FOR = "for|für|bei|pour|para|per|voor|för|til|dla|для"
_USE = _any_of(
    "use|see|prefer|(?:go(?:es)?|belongs?|class(?:ify)?|index|file)(?: (?:these|them))? "
    "(?:under|in|to|as|with)",
    "siehe|verwenden?(?: sie)?|benutzen?(?: sie)?|nutze",
    "voir|utilise[rz]|employe[rz]",
    "véase|ver|usar|úsese|utilizar|utilice",
    "veja",
    "vedi|vedere|usa|usare|utilizzare",
    "zie|gebruik",
    "se|använd|bruk|brug",
    "zob(?:acz)?|patrz|użyj|stosuj",
    "см|смотри|используйте|использовать",
)
# Anywhere in a clause, these words begin what is excluded.
_EXCLUDING = _any_of(
    r"(?:(?:do|does|should|must|is|are) ?n[o'’]t|never|not)(?: to)?(?: be)? "
    r"(?:used?(?: (?:this(?: term)?|it))? (?:for|with|when|if)|includ(?:e|ing)|cover|apply to)"
    r"|exclud(?:es?|ing)|except|other than|but not(?! (?:only|necessarily|always))",
    "nicht (?:zu )?(?:verwenden|benutzen) (?:für|bei)|ausgenommen|außer|(?:aber|jedoch) nicht"
    "|(?:umfasst|enthält|gilt) (?:nicht|keine?)",
    "ne pas (?:utiliser|employer) pour|ne (?:comprend|couvre|concerne) pas|n['’]inclut pas"
    "|exclut|sauf|à l['’]exclusion d(?:es?|u)|mais pas",
    "no (?:se )?(?:usar?|use|utilizar?|utilice) para|no incluye|excluye|excepto|pero no",
    "não (?:usar|use|utilizar) para|não inclui|exclui|exceto",
    "non (?:usare|utilizzare) per|non (?:comprende|include)|esclude|tranne|eccetto",
    "niet (?:te )?gebruiken voor|gebruik niet voor|exclusief|behalve|uitgezonderd|maar niet",
    "(?:används?|brukes|bruges|bruk|brug|omfatt[ae]r) (?:inte|ej|ikke)|utom|unntatt|undtagen",
    "nie (?:stosować|stosuj|używać|obejmuje)|z wyjątkiem|oprócz",
    "не (?:использовать|используется|используйте|включает)|кроме|за исключением",
)
# These do so only at the start of a clause, or after a comma or a bracket.
_NOT = _any_of(
    "not(?! (?:only|just|necessarily|always)\\b)|excluded(?=:)",
    "nicht(?! nur\\b)|keine",
    "pas(?= pour|:| :)|hors(?= l)",
    "no(?= para|:)",
    "não",
    "non(?= per|:)",
    "niet(?! alleen\\b)|geen",
    "inte|ej|ikke",
    "nie",
    "не(?! только\\b)",
)
_EMPTY = _any_of(
    r"(?:(?:to be )?used?|apply)(?: (?:this(?: term)?|only|also))? (?:for|to)|(?:also )?includes"
    r"|include(?=:)|covers(?! of\b)|(?:for )?examples?(?=[:,]| include)(?: include)?|e\.g\.?"
    r"|(?:scope )?note(?=:)|definition(?=:)",
    r"(?:zu )?verwende[nt] für|umfasst|enthält|beispiele?(?=:)|z\. ?b\.?",
    r"(?:à )?(?:utiliser|employer|utilisé|employé) pour|comprend|inclut|exemples?(?= ?:)",
    r"(?:úsese|usar|usado|se usa|utilizar|use) para|incluye|ejemplos?(?=:)",
    r"inclui|exemplos?(?=:)",
    r"(?:usare|usato|utilizzare) per|comprende|esempio?(?=:)",
    r"gebruik(?:en|t)? voor|omvat|voorbeeld(?:en)?(?=:)",
    r"(?:används?|brukes|bruges) (?:för|for|til|om)|omfatt[ae]r|e(?:x|ks)empel(?=:)",
    r"(?:stosować|stosuj|używać) dla|obejmuje|przykłady?(?=:)",
    r"(?:использовать|используется) для|включает|примеры?(?=:)",
)
_ALSO = "also|auch|aussi|también|também|anche|ook|även|også|też|также"
_INSTEAD = "instead|stattdessen|dafür|hierfür|plutôt|en su lugar|invece|daarvoor|the term|term"

_EXCLUSION = re.compile(
    rf"(?:{_EXCLUDING}|(?:^|(?<=, )|(?<=\()){_NOT}) ?:? ?(?:(?:{_FOR}) )?", re.IGNORECASE
)
_OPENING = re.compile(rf"^{_EMPTY}[ :,]*", re.IGNORECASE)
_POINTER = re.compile(rf"{_USE}[.:]? (?:(?:{_ALSO}) )?|(?:→|->) ?", re.IGNORECASE)
_CROSS_REFERENCE = re.compile(rf"{_USE}\.? (?:{_ALSO})\b", re.IGNORECASE)
_STARTS_WITH_FOR = re.compile(rf"^(?:{_FOR}) ", re.IGNORECASE)
_FOR_WHAT = re.compile(rf" (?:{_FOR}) ", re.IGNORECASE)
_PADDING = re.compile(
    rf"{_any_of(_INSTEAD, 'for (?:which|these|those|that)')}|[ ,]which *$", re.IGNORECASE
)
# German and Dutch put the verb last: "dafür Kochen verwenden".
_VERB_LAST = re.compile(r"([^,(]{1,100}) (?:verwenden|benutzen|gebruiken)$", re.IGNORECASE)
_SEVERAL = re.compile(r",|\(| (?:or|and|oder|und|ou|et|o|y|e|of|en|eller|lub|или) ")
# "Excludes recipes (see cooking) and cartoons (see animation)" holds two exclusions.
_AFTER_BRACKET = re.compile(r"(?<=\))(?:,? (?:and|or|und|et|y|e|en)|,) ")
_SET_OFF = re.compile(r"(?:^|[,:(–—-]|\b(?:instead|stattdessen|dafür|hierfür)) ?$", re.IGNORECASE)
# A full stop ends a clause, unless it ends a short abbreviation such as "e.g." or "Dr.".
_CLAUSE_END = re.compile(
    r"[;\n]|(?<!\b\w)(?<!\b(?:[DM]r|St|vs|cf|см))(?<!\b(?:zob|bzw))\.(?:\s+|$)"
    r"|\.?(?=Examples?:)|(?<=\))\s*(?=Not:)"
)
_MARKS = " .,:()[]\"'“”„‘’«»–—-"
_LONGEST_POINTER = 300
_PLAIN_POINTERS = ("under", "→", "->")
_SEE = ("see", "siehe", "voir", "véase", "vedi", "zie")


def read_notes(genres: Sequence[Genre]) -> list[ScopeNote]:
    """Take each genre's description apart. A note may point to a genre by any name, or by id."""
    terms = _by_every_name(genres)
    own = [_read(genre, terms) for genre in genres]
    received: dict[str, dict[str, None]] = {}
    for _, excluded in own:
        for one in excluded:
            for name in one.use:
                received.setdefault(name, {})[one.phrase] = None
    return [
        ScopeNote(tuple(phrases), tuple(excluded), tuple(received.get(genre.name, ())))
        for genre, (phrases, excluded) in zip(genres, own, strict=True)
    ]


def is_phrase_list(genre: Genre) -> bool:
    """Tell whether a description is nothing but three or more phrases between semicolons."""
    phrases = [" ".join(part.split()) for part in genre.description.strip(" .;").split(";")]
    return len(phrases) >= 3 and _read(genre, {}) == (phrases, [])


def _by_every_name(genres: Sequence[Genre]) -> dict[str, str]:
    terms: dict[str, str] = {}
    for genre in genres:
        terms.setdefault(_key(genre.name), genre.name)
    for genre in genres:
        # An id that is an address is cited by its last part.
        short = re.split("[/#:]", genre.id)[-1], genre.name.rpartition(" > ")[2]
        for name in (genre.id, *short, *genre.other_names, *genre.narrower):
            terms.setdefault(_key(name), genre.name)
    terms.pop("", None)
    return terms


def _key(name: str) -> str:
    return genre_key(name.strip(_MARKS))


def _read(genre: Genre, terms: Mapping[str, str]) -> tuple[list[str], list[Exclusion]]:
    phrases: list[str] = []
    excluded: list[Exclusion] = []
    follows_exclusion = False
    for clause in _clauses(genre.description):
        if _CROSS_REFERENCE.match(clause) and not follows_exclusion:
            continue
        if found := _EXCLUSION.search(clause):
            kept, rest = clause[: found.start()], clause[found.end() :]
            if kept.endswith("("):  # The clause goes on after the bracket.
                rest, _, after = rest.partition(")")
                kept = kept[:-1].rstrip() + after
            kept = re.sub(r"(?i)\b(?:but|and|specifically|this(?: term)?|it)\W*$", "", kept)
            phrases.append(kept.strip(_MARKS))
            excluded += [
                _pointing(part, genre, terms) or Exclusion(part.strip(_MARKS))
                for part in _AFTER_BRACKET.split(rest)
            ]
        elif (sent := _pointing(clause, genre, terms, set_off=True)) and sent.phrase:
            excluded.append(sent)
        elif follows_exclusion and (sent or _is_pointer(clause)):
            # "Do not use for recipes; use cooking", whether or not the list has "cooking".
            excluded[-1] = Exclusion(excluded[-1].phrase, sent.use if sent else ())
        elif not sent:
            phrases.append(clause)
        follows_exclusion = bool(found) and not excluded[-1].use
    meant = (_OPENING.sub("", phrase) for phrase in phrases)
    return [one for one in meant if one.strip(_MARKS)], [one for one in excluded if one.phrase]


def _clauses(description: str) -> Iterator[str]:
    return filter(None, (" ".join(part.split()) for part in _CLAUSE_END.split(description)))


def _is_pointer(clause: str) -> bool:
    words = _PADDING.sub("", clause).strip(_MARKS)
    return bool(_POINTER.match(words)) and not _OPENING.match(words)


def _pointing(
    clause: str, genre: Genre, terms: Mapping[str, str], set_off: bool = False
) -> Exclusion | None:
    """Read "For X see Y", "X (use Y)", "Use Y for X" or "use Y", where Y is another term.

    Args:
        set_off: the pointer must stand apart, as it does not in "films that use animation".
    """
    start = max(0, len(clause) - _LONGEST_POINTER)
    pointers = list(_POINTER.finditer(clause, start))
    if set_off and not _STARTS_WITH_FOR.match(clause):
        pointers = [
            one
            for one in pointers
            if _SET_OFF.search(clause[: one.start()]) or one[0].rstrip().endswith(_PLAIN_POINTERS)
        ]
    readings = [(clause[: one.start()], clause[one.end() :]) for one in pointers]
    if pointers and not pointers[0].start():
        names, *what = _FOR_WHAT.split(readings[0][1], 1)
        readings.append(("".join(what), names))
    if last := _VERB_LAST.search(clause, start):
        readings.append((clause[: last.start()], last[1]))
    for before, after in readings:
        if use := tuple(name for name in _named(after, terms) if name != genre.name):
            return Exclusion(_subject(before), use)
    # "For X see Y" excludes X even if Y is in another list.
    if pointers and _STARTS_WITH_FOR.match(clause):
        before, verb = readings[0][0], pointers[0][0].casefold()
        if before.endswith(", ") or verb.startswith(_SEE):
            return Exclusion(_subject(before))
    return None


def _subject(words: str) -> str:
    return _STARTS_WITH_FOR.sub("", _PADDING.sub("", words).strip(_MARKS))


def _named(words: str, terms: Mapping[str, str]) -> list[str]:
    """Return the terms that the words name: one, several, or an id and its name."""
    for text in (words, _PADDING.sub("", words)):
        if name := terms.get(_key(text)):
            return [name]
    code, _, rest = text.strip().partition(" ")
    if (name := terms.get(_key(code))) and name == terms.get(_key(rest)):
        return [name]
    parts = [terms.get(_key(part), "") for part in _SEVERAL.split(text)]
    return list(dict.fromkeys(filter(None, parts))) if parts[0] else []
