"""The nouns and the verb that the config supplies, in every form that a sentence needs."""

import re

from reportgen.config.presentation import Words


def complete_words(words: Words, defaults: dict[str, str], inflect: bool = True) -> dict[str, str]:
    """The config's words in every form, also capitalised. Only with `inflect` do English rules fill a gap."""
    forms = dict(defaults)
    for singular_key, plural_key in (("subject", "subjects"), ("event", "events")):
        singular = getattr(words, singular_key)
        plural = getattr(words, plural_key)
        if singular or plural:
            forms[singular_key] = singular or (_singular(plural) if inflect else plural)
            forms[plural_key] = plural or (_plural(singular) if inflect else singular)
    if compound := words.compound or forms.get("event"):
        forms["compound"] = compound
    if words.action:
        forms |= {"action": words.action, "acting": _gerund(words.action) if inflect else words.action}
    forms |= {key: word for key in ("acting", "amount") if (word := getattr(words, key))}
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
