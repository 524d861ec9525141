import pytest

from vidgenre.media import survey


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Read small files also in the way of large ones: from their two ends, and by seeking."""
    if request.param == "large":
        monkeypatch.setattr(survey, "_SMALL_BYTES", 0)
