"""Wording that messages share."""

from collections.abc import Sequence

_MOST_LISTED = 6


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    """As in `a, b and c`. A long list is cut short."""
    if len(items) > _MOST_LISTED:
        items = [*items[: _MOST_LISTED - 1], f"{len(items) - _MOST_LISTED + 1} more"]
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
