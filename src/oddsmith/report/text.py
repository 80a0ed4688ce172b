"""Users' text, made safe to show."""

import codecs

# The name of an error handler, for a stream whose encoding lacks our rules, bars and signs.
SPELL_OUT = "oddsmith.spell_out"
# A rule or a bar keeps its width, so that tables stay in line.
_IN_ASCII = {
    **dict(zip("▁▂▃▄▅▆▇█", "_.:-=+*#")),
    **dict(zip("▏▎▍▌▋▊▉", "|||####")),
    **dict(zip("─━│·–—−×▲▼“”‘’\u00a0", "--|.---x^v\"\"'' ")),
    **{"±": "+/-", "→": "->", "…": "...", "≤": "<=", "≥": ">=", "≈": "~", "∞": "inf"},
}


def printable(text: str) -> str:
    """With control characters spelled out, so that a model's strings cannot steer a terminal."""
    return "".join(c if c.isprintable() or c in "\n\t\u00a0" else repr(c)[1:-1] for c in text)


def _spelled_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_IN_ASCII.get(c) or ascii(c)[1:-1] for c in lacking), error.end


codecs.register_error(SPELL_OUT, _spelled_out)
