"""Hides host names, serial numbers and local paths in text that will be published."""

import re
from itertools import count
from typing import Literal

type IdentifierKind = Literal["host", "serial"]

_HOST = r"[a-z0-9][a-z0-9.-]{0,252}"
# Contexts that mark a word as a host name or a serial number.
_DECLARED = {
    "host": re.compile(
        rf'hostname"? ?[=:] ?"?({_HOST})|--client[= ]({_HOST})|^<({_HOST})> '
        rf"|\w@({_HOST})(?::[~/]| [^\n]{{0,80}}[$#%])"  # a shell's prompt
        rf"|^(?:Linux|Darwin) (?:\S+ \(({_HOST})\)|({_HOST}) \d)"  # iostat, uname
        rf"|_(?:bw|iops|[cs]?lat|hist)(?:\.\d+)?\.log\.({_HOST})",  # a client's log of a server
        re.IGNORECASE | re.MULTILINE,
    ),
    "serial": re.compile(
        r'serial(?:[ _]?n(?:umber|o))?"? *[=:] *"?([\w-]{5,40})'
        r"|by-id/[\w.-]{1,200}_([a-z0-9]{5,40}|WD-\w+)",
        re.IGNORECASE,
    ),
}
_EXTENSIONS = re.compile(r"(?:(?:^|\.)(?:gz|txt|csv|bak|old|orig))*\.?$", re.IGNORECASE)
_DOMAINS = "com|net|org|edu|gov|io|cloud|local|localdomain|lan|internal|corp|home|de|uk|fr|nl|cn|jp"
_START, _END = "(?<![A-Za-z0-9])", "(?![A-Za-z0-9])"
# Host names and serial numbers that can be recognised by their form alone.
_FORMS = {
    "host": re.compile(
        rf"{_START}(?:\w+@{_HOST}|(?<=<){_HOST}(?=>)|(?:\d{{1,3}}\.){{3}}\d{{1,3}}"
        rf"|ip(?:-\d{{1,3}}){{4}}|(?:[a-z0-9-]{{1,63}}\.){{1,8}}(?:{_DOMAINS})){_END}",
        re.IGNORECASE,
    ),
    "serial": re.compile(
        r"(?:(?<=by-id/)|(?<=by-uuid/))[\w.:-]+|(?<=wwn-)0x[0-9a-f]+"
        rf"|{_START}(?:[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}"
        r"|(?:vol|(?=\d*[a-f]))(?=[a-f]*\d)[0-9a-f]{12,}"
        # Capitals and digits, unless they are a workload, a model such as 970EVOPLUS, or a time.
        rf"|(?!SEQ|RND|RAND|\d{{1,4}}[A-Z]+{_END}|\d{{8}}T\d)(?=[A-Z]*\d)(?=\d*[A-Z])[A-Z0-9]{{8,}}"
        rf"){_END}"
    ),
}
_BY_ID_NAME = re.compile(
    rf"{_START}(?:(?:ata|nvme|usb|mmc)-[A-Z][\w-]{{0,200}}_|(?:scsi|virtio)-|eui\.)"
    r"((?=[a-z]*\d)[A-Za-z0-9]{8,})"
)
# An absolute path. Plain device names, such as /dev/sda, are the same on every machine.
_PATH = re.compile(r"(?<![\w./<)*~-])(?!/dev/\w+(?![\w/]))(?:~|path-\d+)?(?:/[\w.@+-]+){2,}")
# An option such as write_bw_log, whose value is the prefix of a log's name.
_LOG_OPTION = re.compile(r'_log"? ?[:=] ?"?$')
_STAND_IN = re.compile(r"(?:host|serial|path)-\d+")


def _is_local(path: str) -> bool:
    return path.startswith(("/", "~/")) and not re.fullmatch(r"/(?:dev/\w+|tmp)?/?", path)


class Identifiers:
    """Replaces identifiers by `host-1`, `serial-2` and so on, keeping different names different."""

    def __init__(self) -> None:
        self._declared: dict[str, set[str]] = {kind: set() for kind in _DECLARED}
        self._stand_ins: dict[tuple[str, str], str] = {}
        self._paths: set[str] = set()

    def learn(self, text: str) -> None:
        """Note the identifiers in a file's name or content. Call it on every file before `hide`."""
        for kind, pattern in _DECLARED.items():
            for match in pattern.finditer(text):
                word = _EXTENSIONS.sub("", match[match.lastindex or 0].lower())
                # A short number is a rotated log's, or the start of an address.
                forms = (word, word.partition(".")[0])
                self._declared[kind] |= {f for f in forms if not re.fullmatch(r"\d{0,4}|.", f)}
        self._declared["serial"] |= {serial.lower() for serial in _BY_ID_NAME.findall(text)}

    def add(self, kind: IdentifierKind, *words: str | None) -> None:
        """Note identifiers that are known for certain."""
        self._declared[kind] |= {word.lower() for word in words if word}

    def stand_in(self, kind: str, word: str) -> str:
        """A stand-in stays as it is, so that an exported study reads as the original did."""
        key = kind, word.lower()
        if key not in self._stand_ins:
            taken = {*self._stand_ins.values(), *self._declared.get(kind, ())}
            is_own = _STAND_IN.fullmatch(word) and word not in self._stand_ins.values()
            free = (name for number in count(1) if (name := f"{kind}-{number}") not in taken)
            self._stand_ins[key] = word if is_own else next(free)
        return self._stand_ins[key]

    def add_paths(self, *paths: str) -> None:
        """Note paths that are known for certain. These may hold spaces."""
        self._paths |= {path.rstrip("/") for path in paths if _is_local(path)}

    def hide_known(self, text: str, *kinds: str) -> str:
        """Hide only the identifiers already noted, of these kinds: `host`, `serial` and `path`."""
        for kind in kinds:
            words = self._paths if kind == "path" else self._declared[kind]
            lowered = text.lower()
            present = sorted((word for word in words if word.lower() in lowered), key=len)
            if either := "|".join(map(re.escape, reversed(present))):
                text = self._replaced(kind, re.compile(f"(?i){_START}(?:{either}){_END}"), text)
        return text

    def hide_paths(self, text: str) -> str:
        """A file keeps its own name, which may be all that tells it from another."""

        def hidden(match: re.Match[str]) -> str:
            folder, _, name = match[0].rpartition("/")
            before = match.string[max(match.start() - 12, 0) : match.start()]
            is_file = "." in name.strip(".") or _LOG_OPTION.search(before)
            place = self.stand_in("path", folder if is_file else match[0])
            return f"{place}/{name}" if is_file else place

        return _PATH.sub(hidden, self.hide_known(text, "path"))

    def hide(self, text: str) -> str:
        """Host names and serial numbers, whether they were noted or are told by their form."""
        text = self.hide_known(text, *self._declared)
        for kind, pattern in _FORMS.items():
            text = self._replaced(kind, pattern, text)
        return text

    def _replaced(self, kind: str, pattern: re.Pattern[str], text: str) -> str:
        return pattern.sub(lambda match: self.stand_in(kind, match[0]), text)


def without_identifiers(text: str) -> str:
    identifiers = Identifiers()
    identifiers.learn(text)
    return identifiers.hide(text)
