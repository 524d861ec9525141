"""The papers' words: runs of letters, split where a lower-case letter meets a capital."""

import re
import unicodedata

# The standard `re` knows no Unicode categories, so the pattern reads one symbol a character:
# A for a capital, a for lower case, x for a letter without case, m for an accent or vowel sign.
_SYMBOLS = {"Lu": "A", "Lt": "A", "Ll": "a", "Lm": "x", "Lo": "x", "Mn": "m", "Mc": "m"}
_WORD = re.compile(r"(?=[Aax])(?:[Ax]m*|am*(?![Am]))*(?:am*)?")


def tokenize(text: str) -> list[str]:
    """Return the words of `text` in order, in lower case and unstemmed."""
    # Signs go first: normalising would spell some of them, such as ™, in letters.
    signs = {ord(char): " " for char in set(text) if unicodedata.category(char)[0] not in "LM"}
    text = unicodedata.normalize("NFKC", text.translate(signs))
    symbols = {ord(char): _SYMBOLS.get(unicodedata.category(char), " ") for char in set(text)}
    words = _WORD.finditer(text.translate(symbols))
    return [text[word.start() : word.end()].lower() for word in words]
