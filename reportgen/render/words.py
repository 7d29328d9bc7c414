"""The user's nouns and verb, completed by the rules of English where only one form is given."""

import re

from reportgen.config.presentation import Words

AVOIDED = "default|fraud|churn|bad|claim|loss|lapse|attrit|cancel|arrear|delinq|fail|death|complain|chargeback|poor"
AVOIDED += "|ausf[aä]ll|betrug|kündig|schaden|违约|逾期|欺诈|流失|坏"
SOUGHT = "respon|subscri|sale|purchas|buyer|conver|click|sign.?up|order|renew|donat|donor|upgrade|booking"
SOUGHT += "|abschl[uü]ss|kauf|käuf|antwort|reagier|响应|购买|转化|认购"


def attitude(words: Words) -> str | None:
    """sought or avoided. None where nothing says, and the brief then uses words that suit both."""
    noun = (words.event or words.events or "").casefold()
    found = [name for name, stems in (("avoided", AVOIDED), ("sought", SOUGHT)) if re.search(rf"\b({stems})", noun)]
    return words.events_are or (
        found[0] if len(found) == 1 and not re.search(r"\b(non?|not|nicht|kein)\b|^[未不非无]", noun) else None
    )


def completed(words: Words, defaults: dict[str, str], inflect: bool = True) -> dict[str, str]:
    """Each word also comes capitalised, as `Subjects`. Without `inflect`, a form that is left out repeats the other."""
    forms = dict(defaults)
    for one, many in (("subject", "subjects"), ("event", "events")):
        singular, plural = getattr(words, one), getattr(words, many)
        if singular or plural:
            forms |= {
                one: singular or (_singular(plural) if inflect else plural),
                many: plural or (_plural(singular) if inflect else singular),
            }
    if compound := words.compound or forms.get("event"):
        forms["compound"] = compound
    if words.action:
        forms |= {"action": words.action, "acting": _gerund(words.action) if inflect else words.action}
    if words.acting:
        forms["acting"] = words.acting
    return forms | {key.capitalize(): word[:1].upper() + word[1:] for key, word in forms.items()}


def _plural(noun: str) -> str:
    if not re.search(r"[A-Za-z]$", noun):
        return noun
    if re.search(r"[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if re.search(r"(s|x|z|ch|sh)$", noun) else "s")


def _singular(noun: str) -> str:
    return re.sub(r"ies$", "y", noun) if noun.endswith("ies") else re.sub(r"(?:(?<=ss|ch|sh|[ao]x)e)?s$", "", noun)


def _gerund(phrase: str) -> str:
    verb, space, rest = phrase.partition(" ")
    if not re.fullmatch(r"[A-Za-z-]+", verb) or re.search(r"[aeiou].*ing$", verb):
        return phrase
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]|(re|de|pre|trans)fer|(ad|sub|per)mit|cancel|label", verb.lower()):
        verb += verb[-1]
    return re.sub(r"(?<=[^eoy])e$", "", verb) + "ing" + space + rest
