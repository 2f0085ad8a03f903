"""Removes what a terminal, a logger or a forum added to pasted text. Lines keep their numbers."""

import html
import re
from collections import Counter

# Colours and cursor moves, also as a pager spells them; then characters without width.
_TERMINAL = re.compile(
    r"(?:\x1b|\^\[|␛)(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|[()][0-9A-Z]|[=>])"
    r"|[\u200b\u2060\ufeff]"
)
_QUOTE_MARKS = re.compile(r"^(?:[ \t]*>)+(?!=)", re.MULTILINE)
# How some lines of a report begin. Whatever stands before one of these is a prefix.
_LINE_STARTS = re.compile(
    r'(?:"(?:fio version|jobname|job options|io_bytes|smart_status|critical_warning)" ?:'
    r"|[345];fio-|2;[^;\n]*(?:;\d+){8}"
    r"|=== START OF [A-Z]|SMART (?:overall-health|Health Status)|ID# ATTRIBUTE|Critical Warning:"
    r"|cpu +: usr=|IO depths +:|Run status group|(?:read|write|trim|mixed) *: (?:IOPS|io)="
    r"|(?:Sequential|Random|SEQ|RND) +(?:Read|Write|\d+ ?[KM]iB)[^:\n]{0,40}: *[\d.,]+ ?MB/s)"
)
_CLOSING_QUOTE = re.compile(r"""["'],?[ \t]*$""")
_LONGEST_PREFIX = 160
_MOST_PREFIXES = 8
_DAYS_AND_MONTHS = "Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_CHANGING_WORDS = f"(?:{_DAYS_AND_MONTHS}|DEBUG|INFO|WARNING|WARN|ERROR)"
_PREFIX_PARTS = re.compile(rf"(?P<digits>\d+)|(?P<space>\s+)|(?P<word>{_CHANGING_WORDS})|.")
_VARYING = {"digits": r"\d++", "space": r"[ \t]++", "word": _CHANGING_WORDS}
_TAGS = "b|i|u|em|strong|mark|span|font|code|pre|tt|br|p|div|blockquote|quote|color|size"
_MARKUP = re.compile(
    r'(?=["\\&<\[*`_])(?:'  # most characters fail this first test, which is quick
    r'(?P<string>"(?:[^"\\\n]|\\.){0,2000}+")(?P<colon> ?:)?'
    r"|\\(?P<escaped>[][_*|()<>#=.-])"
    r"|(?P<entity>&#?\w{2,6};)"
    rf"|(?i:</?(?:{_TAGS})(?: [^<>\n]{{0,200}})?/?>|\[/?(?:{_TAGS})(?:=[^]\n]{{0,200}})?\])"
    r"|\*{2,3}|`+|(?<!\w)\*|\*(?!\w)|(?<=\d)\*(?=[A-Za-z])|(?<=[a-z])\*(?=[ :=])"
    r"|(?<!\w)(?P<underscores>_{1,3})(?P<emphasised>(?:[^_\n]|(?<=[a-z])_(?=[a-z])){1,2000})"
    r"(?P=underscores))"
)
_MAY_BE_MARKUP = re.compile(r"[*`<&\\]|\[/|[^\w\"]_|^_")


def _prefix_pattern(prefix: str) -> str:
    """Matches the same prefix on other lines, whatever their time or number."""
    parts = _PREFIX_PARTS.finditer(prefix.strip())
    return "".join(_VARYING.get(part.lastgroup or "", re.escape(part[0])) for part in parts)


def _without_prefixes(text: str) -> str:
    prefixes: Counter[str] = Counter()
    for match in _LINE_STARTS.finditer(text):
        before = text[max(match.start() - _LONGEST_PREFIX, 0) : match.start()]
        prefix = before.rpartition("\n")[2]
        is_document = re.search(r'\{|" ?:|;.*;', prefix)
        if prefix.strip() and len(prefix) < _LONGEST_PREFIX and not is_document:
            prefixes[prefix.strip()] += 1
    patterns: Counter[str] = Counter()
    for prefix, count in prefixes.items():
        # Emphasis on a line's first word is markup, and a letter may be the start of its name.
        if prefix := prefix.rstrip("_`" if prefix.strip("*") == "" and count > 2 else "*_` "):
            patterns[_prefix_pattern(prefix) + (r"(?!\S)" if prefix[-1].isalnum() else "")] += count
    if not patterns:
        return text
    common = sorted((each for each, _ in patterns.most_common(_MOST_PREFIXES)), key=len)
    either = "|".join(reversed(common))
    prefixed = re.compile(rf"^[ \t]*(?:{either})(.*)", re.MULTILINE)
    # In a list of lines, each also ends in a quotation mark.
    is_list = all(_CLOSING_QUOTE.search(match[1]) for match in prefixed.finditer(text))
    return prefixed.sub(lambda m: _CLOSING_QUOTE.sub("", m[1]) if is_list else m[1], text)


def _unmarked(match: re.Match[str]) -> str:
    """A JSON value is the user's own text, and stays as it is."""
    if match["string"] and match["colon"]:
        return f'"{_MARKUP.sub(_unmarked, match["string"][1:-1])}"{match["colon"]}'
    if match["entity"]:
        return re.sub(r"\s", " ", html.unescape(match[0]))
    return match["string"] or match["escaped"] or match["emphasised"] or ""


def clean(text: str) -> str:
    if "\x1b" in text or "^[" in text or not text.isascii():
        text = _TERMINAL.sub("", text)
    # A web page keeps runs of spaces, and curls quotation marks, in its own way.
    if "\xa0\xa0" in text or " \xa0" in text or "\xa0 " in text:
        text = text.replace("\xa0", " ")
    if re.search("“(?:jobname|smart_status|critical_warning)”", text):
        text = re.sub("[“”]", '"', text)
    text = _without_prefixes(text)
    if _MAY_BE_MARKUP.search(text):
        text = _MARKUP.sub(_unmarked, text)
    return _QUOTE_MARKS.sub("", text) if ">" in text else text
