"""Seeded damage to files and to JSON documents."""

import copy
import re

_WORDS = (b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\x80", b"\x01\0\0\0", b"\0\0\xf8\x7f")
_TEXTS = (b"", b"0", b"-1", b"1e308", b"-1e-320", b"NaN", b"INF", b"9" * 30, b"1 2 3", b"&#0;", b"\xff", b"<a/>")
_VALUES = (0, -1, 1, 0.5, 1e-300, 1e300, -1e300, 2**31, 2**63, 1e7, None, True, "", "\ud800", "0" * 64, [], [[]], {})


def _place(content, rng):
    """Half of the time near the start, where formats keep their structure."""
    return rng.randrange(min(len(content), rng.choice((512, len(content)))))


def _flip(content, rng):
    for _ in range(rng.choice((1, 1, 3, 10))):
        content[_place(content, rng)] ^= 1 << rng.randrange(8)


def _overwrite(content, rng):
    start = _place(content, rng) & ~1
    content[start : start + 4] = rng.choice(_WORDS)


def _cut(content, rng):
    del content[_place(content, rng) :]


def _splice(content, rng):
    start, source = _place(content, rng), _place(content, rng)
    content[start : start + rng.randrange(64)] = content[source : source + rng.randrange(64)]


def _retype(content, rng):
    """Another text in place of a number."""
    number = re.compile(rb"(?<=[>\"( ])-?\d[\d.e+-]*").search(content, _place(content, rng))
    if number:
        content[number.start() : number.end()] = rng.choice(_TEXTS)


def _drop_or_repeat_element(content, rng):
    element = re.compile(rb"<(\w+)[^<>]*>.*?</\1>", re.DOTALL).search(content, rng.randrange(len(content)))
    if element:
        content[element.start() : element.end()] = element[0] * rng.choice((0, 2))


BINARY = (_flip, _flip, _overwrite, _overwrite, _cut, _splice)
NPY = (*BINARY, _retype, _retype)
XML = (_flip, _cut, _splice, *[_retype] * 5, *[_drop_or_repeat_element] * 4)


def damaged(content, ways, rng):
    rng.choice(ways)(mutant := bytearray(content), rng)
    return bytes(mutant)


def _slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _slots(node[key])


def altered(document, rng):
    """With one member dropped, scaled or replaced."""
    mutant = copy.deepcopy(document)
    parent, key = rng.choice(list(_slots(mutant)))
    if (roll := rng.random()) < 0.1:
        del parent[key]
    elif roll < 0.5 and isinstance(parent[key], int | float):
        parent[key] *= rng.choice((-1, 1e-9, 1e-3, 1000, 10**9))
    else:
        parent[key] = rng.choice(_VALUES)
    return mutant
