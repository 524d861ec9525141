"""The journal's entry for a video on a PeerTube, which tells our category from a person's."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from vidgenre.inputs.peertube.site import Listed
from vidgenre.store import journal


@dataclass(frozen=True, slots=True)
class Written:
    """The last write to a video. It is noted before it is sent, and confirmed afterwards.

    Attributes:
        category, before: the id that was written, and our own that it replaced; "" for none.
        checked_s: the video's date of change just before the write.
        is_overruled: a person has since changed or cleared it, and has the last word.
    """

    category: str = ""
    before: str = ""
    checked_s: float = 0.0
    is_confirmed: bool = True
    is_overruled: bool = False

    def explains(self, video: Listed) -> bool:
        """Tell whether a video's category, or its lack of one, is as we left it."""
        if self.is_overruled or video.category not in (self.category, self.before):
            return False
        # The write did not arrive, or the listing is older than it.
        is_untouched = video.updated_s <= self.checked_s
        # If a video has changed and has no category, a person may have cleared an unconfirmed one.
        is_still_ours = bool(self.before) and not self.is_confirmed
        return video.category == self.category or is_untouched or is_still_ours


def path_of(uuid: str) -> Path:
    """A uuid is the same under any address of its server."""
    return journal.item_path("peertube", uuid)


def recall(uuid: str) -> Written:
    try:
        return Written(**json.loads(journal.read(path_of(uuid)) or "{}"))
    except (ValueError, TypeError):
        return Written()


def remember(uuid: str, written: Written) -> None:
    journal.write(path_of(uuid), "" if written == Written() else json.dumps(asdict(written)))
