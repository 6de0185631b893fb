"""The failures that a user may meet. Each message is a sentence that can be shown as it is."""


class InkprismError(Exception):
    """Something could not be done; the message says why, in plain words."""


class InputError(InkprismError):
    """A file or a setting cannot be used; the message names it and the cause."""


class DeviceError(InkprismError):
    """A filter or camera failed; the message says what to do."""


class CancelledError(InkprismError):
    """The user stopped the work."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)


def plain_message(error: BaseException) -> str:
    """Return what to tell a user about any exception, without a traceback."""
    if isinstance(error, InkprismError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other documents, or work on a region."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"Inkprism met an unexpected fault ({type(error).__name__}: {error})."
