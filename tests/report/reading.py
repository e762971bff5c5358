"""Reads a table back."""

from xml.etree import ElementTree

import rstyle as r


def rows_of(source):
    """The rows of an HTML table, as a parser reads them. The last holds the notes."""
    rows = ElementTree.fromstring(source.replace("<br>", "\n")).iter("tr")
    return [["".join(cell.itertext()) for cell in row] for row in rows]


def cells(*fits, **arguments):
    return rows_of(r.regression_table(*fits, format="html", **arguments))


def by_label(*fits, **arguments):
    return {label: rest for label, *rest in cells(*fits, **arguments)[1:-1] if label}
