"""The errors that vidgenre raises. Each message names the cause and the remedy."""


class VidgenreError(Exception):
    """The root of every error that a user can put right."""


class InputError(VidgenreError):
    """A manifest, sidecar, genre list, recipe or argument is wrong."""


class MediaError(VidgenreError):
    """Nothing can be decoded from one media file."""


class ModelError(VidgenreError):
    """A saved model or set of detectors is missing, damaged, too new or does not fit."""


class SetupError(VidgenreError):
    """This machine lacks something: a pretrained model, an extra, a device, room on a disk."""
