"""The length and ratio filter of Moses' `clean-corpus-n.perl`. It is for training sets alone."""

MAX_TOKEN_CHARACTERS = 1000


def length_fault(
    source: str, target: str, *, shortest: int = 1, longest: int = 100, ratio: float = 9
) -> str | None:
    """Why a pair of tokenised lines should not be trained on, or None when it is fit."""
    tokens = source.split(), target.split()
    fewer, more = sorted(map(len, tokens))
    if fewer == 0:
        return "empty side"
    if fewer < shortest:
        return "too short"
    if more > longest:
        return "too long"
    if more > ratio * fewer:
        return "length ratio"
    long_line = max(len(source), len(target)) > MAX_TOKEN_CHARACTERS
    if long_line and max(map(len, tokens[0] + tokens[1])) > MAX_TOKEN_CHARACTERS:
        return "overlong token"
    return None
