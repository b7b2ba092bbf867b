"""XML without namespaces or entities, whose elements name their own path when something is wrong."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, NoReturn, TypeVar
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from isodop_data.arrays import Floats
from isodop_data.errors import BadInput, OverLimit
from isodop_data.products import limits
from isodop_data.products.times import parse_time

T = TypeVar("T")

_ENDS_EARLY = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
    )
}
# HTML is seldom well-formed XML, so it is told before parsing.
_WEB_PAGE = re.compile(rb"<(!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)


def _finite(text: str) -> float:
    value = float(text)
    if not math.isfinite(value):
        raise ValueError(text)
    return value


def _all_finite(text: str) -> Floats:
    values = np.array([*map(float, text.split() or [""])])
    if not np.isfinite(values).all():
        raise ValueError(text)
    return values


def _whole(text: str) -> int:
    value = int(text)
    if abs(value) >= 2**53:
        raise ValueError(text)
    return value


@dataclass(frozen=True)
class Node:
    """An element. Each accessor takes a path below it, or none for the element itself."""

    element: Element
    path: str
    namespace: str = ""
    """Of the root element only."""

    @property
    def tag(self) -> str:
        return self.element.tag

    def find(self, path: str) -> "Node | None":
        found = self.element.find(path)
        return None if found is None else Node(found, f"{self.path}/{path}")

    def has(self, path: str) -> bool:
        return self.element.find(path) is not None

    def child(self, path: str) -> "Node":
        found = self.find(path) if path else self
        if found is None:
            raise BadInput(f"{self.path}/{path}: this element is missing")
        return found

    def all(self, path: str) -> list["Node"]:
        found = self.element.findall(path)
        return [Node(element, f"{self.path}/{path}[{place}]") for place, element in enumerate(found, start=1)]

    def at_least_one(self, path: str) -> list["Node"]:
        self.child(path)
        return self.all(path)

    def refuse(self, cause: str) -> NoReturn:
        raise BadInput(f"{self.path}: {cause}")

    def text(self, path: str = "") -> str:
        return (self.child(path).element.text or "").strip()

    def optional_text(self, path: str) -> str | None:
        return (self.element.findtext(path) or "").strip() or None

    def parsed(self, path: str, parse: Callable[[str], T], expected: str) -> T:
        text = self.text(path)
        try:
            return parse(text)
        except (ValueError, KeyError, OverflowError):
            self.child(path).refuse(f"expected {expected}, found {text[:40]!r}")

    def number(self, path: str = "") -> float:
        return self.parsed(path, _finite, "a finite number")

    def positive(self, path: str) -> float:
        value = self.number(path)
        if value <= 0:
            self.child(path).refuse(f"expected a positive number, found {value:g}")
        return value

    def integer(self, path: str = "") -> int:
        return self.parsed(path, _whole, "a whole number")

    def count(self, path: str) -> int:
        self.positive(path)
        return self.integer(path)

    def numbers(self, path: str = "") -> Floats:
        return self.parsed(path, _all_finite, "finite numbers")

    def triple(self, path: str) -> list[float]:
        values = self.numbers(path)
        return [*values.tolist()] if len(values) == 3 else self.child(path).refuse("expected three numbers")

    def vector(self, path: str, axes: tuple[str, str, str] = ("X", "Y", "Z")) -> list[float]:
        parent = self.child(path)
        return [parent.number(axis) for axis in axes]

    def time(self, path: str = "") -> str:
        return self.parsed(path, parse_time, "a time such as 2022-01-04T17:05:58.268589")

    def choice(self, path: str, meanings: dict[str, T]) -> T:
        folded = {word.casefold(): meaning for word, meaning in meanings.items()}
        return self.parsed(path, lambda text: folded[text.casefold()], f"one of {', '.join(meanings)}")

    def attribute(self, name: str) -> "Node":
        if name not in self.element.attrib:
            raise BadInput(f"{self.path}/@{name}: this attribute is missing")
        holder = Element(name)
        holder.text = self.element.attrib[name]
        return Node(holder, f"{self.path}/@{name}")


class _Builder:
    """Builds a tree of local names from the parser's events."""

    def __init__(self) -> None:
        self.tree = TreeBuilder()
        self.root: str | None = None
        self.namespace = ""
        self._elements = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        namespace, _, tag = name.rpartition(" ")
        if self.root is None:
            self.root, self.namespace = tag, namespace
        self._elements += 1
        if self._elements > limits.XML_ELEMENTS:
            raise OverLimit(f"the XML is over the limit of {limits.XML_ELEMENTS:,} elements")
        self.tree.start(tag, {key.rpartition(" ")[2]: value for key, value in attributes.items()})

    def end(self, name: str) -> None:
        self.tree.end(name.rpartition(" ")[2])


def _refuse_entity(*_: object) -> NoReturn:
    raise BadInput("the XML uses entities of its own, which are not followed; send the file as it was delivered")


def looks_like_xml(head: bytes) -> bool:
    # Stripping zero bytes too covers UTF-16 in either byte order.
    return head.lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n").startswith(b"<")


def read_xml(file: IO[bytes]) -> Node:
    return parse_xml(file.read(limits.XML_BYTES + 1))


def parse_xml(document: bytes) -> Node:
    if len(document) > limits.XML_BYTES:
        raise OverLimit(f"the XML is over the limit of {limits.XML_BYTES:,} bytes")
    if _WEB_PAGE.search(document, 0, 1024):
        raise BadInput("this looks like a web page, such as a sign-in page saved in place of a download; get it again")
    builder = _Builder()
    # Not defusedxml: it sets like handlers, still needs this builder, and took 28 ms for a GRD's annotation, not 22.
    # Told an encoding, expat still heeds a byte-order mark, but not the declaration, which editors leave stale.
    parser = expat.ParserCreate("UTF-8", namespace_separator=" ")
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.tree.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = _refuse_entity
    try:
        parser.Parse(document, True)
    except expat.ExpatError as error:
        subject = "the XML" if builder.root is None else f"the XML (root element <{builder.root[:60]}>)"
        if error.code in _ENDS_EARLY:
            raise BadInput(f"{subject} is cut short at line {error.lineno}; send the whole file") from None
        raise BadInput(f"{subject} is malformed ({error}); send it as delivered, or as UTF-8 or UTF-16") from None
    root = builder.tree.close()
    return Node(root, root.tag, builder.namespace)
