"""When two outcome labels mean the same, and when one looks like a slip for another."""

import re
from decimal import Decimal

from reportgen.errors import did_you_mean
from reportgen.sources.columns import folded

YES, NO = "1", "0"
SYNONYMS = {"true": YES, "yes": YES, "y": YES, "false": NO, "no": NO, "n": NO}
NUMBER = re.compile(r"[-+]?[0-9]{1,20}([.,][0-9]{0,30})?(e[-+]?[0-9]{1,2})?")
NEGATION = r"(no|non|not|never|un|in|dis|il|ir|im|未|非|不)[ _-]?"


def meaning(label: str) -> str:
    """One spelling for all of 1, 1.0, TRUE, Yes and Y, and for all of Bad, BAD and " bad"."""
    text = folded(label).replace("−", "-")
    if NUMBER.fullmatch(text):
        return format(Decimal(text.replace(",", ".")).normalize() + 0, "f")
    return SYNONYMS.get(text, text)


def may_be_event(label: str, event: str) -> bool:
    """Whether a column's only label, which is not the declared event, is probably meant as it. Takes meanings."""
    if NUMBER.fullmatch(label) and NUMBER.fullmatch(event):
        return False
    short, long = sorted((label, event), key=len)
    if re.fullmatch(NEGATION + re.escape(short), long):
        return False
    return label == YES or long.startswith(short) or bool(did_you_mean(label, [event]))
