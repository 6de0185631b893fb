"""Small pieces of English."""


def counted(number: int, noun: str) -> str:
    """Return "1 band" or "33 bands"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
