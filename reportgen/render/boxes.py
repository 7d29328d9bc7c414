"""Empty signature fields, over the boxes that the layout placed. They must all exist before the first signature."""

from collections.abc import Iterator, Mapping
from typing import Any

import pydyf

POINTS = 0.75  # in a CSS pixel
PRINTED = 4
APPEND_ONLY = 3  # as signing sets it, which would otherwise count as a change


def add_fields(document: Any, pdf: Any, fields: Mapping[str, str]) -> None:
    """`fields` maps the id of each box to the label that a viewer shows for it."""
    widgets = []
    for name, index, corners in _boxes(document, fields):
        page = pdf.objects[pdf.pages["Kids"][3 * index]]
        widget = _widget(pdf, name, fields[name], corners)
        widget["P"] = page.reference
        page.setdefault("Annots", pydyf.Array()).append(widget.reference)
        widgets.append(widget.reference)
    if widgets:
        form = pydyf.Dictionary({"Fields": pydyf.Array(widgets), "SigFlags": APPEND_ONLY})
        pdf.add_object(form)
        pdf.catalog["AcroForm"] = form.reference


def _boxes(document: Any, fields: Mapping[str, str]) -> Iterator[tuple[str, int, list[float]]]:
    for name in fields:
        for index, page in enumerate(document.pages):
            if name in page.anchors:
                left, top, right, bottom = page.anchors[name]
                yield (
                    name,
                    index,
                    [round(x * POINTS, 2) for x in (left, page.height - bottom, right, page.height - top)],
                )
                break


def _widget(pdf: Any, name: str, label: str, corners: list[float]) -> Any:
    size = pydyf.Array([0, 0, corners[2] - corners[0], corners[3] - corners[1]])
    blank = pydyf.Stream(extra={"Type": "/XObject", "Subtype": "/Form", "BBox": size})
    pdf.add_object(blank)
    widget = pydyf.Dictionary({"Type": "/Annot", "Subtype": "/Widget", "FT": "/Sig", "F": PRINTED})
    widget.update(T=pydyf.String(name), TU=pydyf.String(label), Rect=pydyf.Array(corners))
    widget["AP"] = pydyf.Dictionary({"N": blank.reference})
    pdf.add_object(widget)
    return widget
