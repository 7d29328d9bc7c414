"""What column names and outcome labels usually mean."""

import re
from collections.abc import Sequence

from reportgen.sources.notation import NO, YES, meaning


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


TRUTH = _set("outcome target y actual actuals truth true observed obs gb")
OUTCOME = TRUTH | _set("label labels event class response survived")
EVENT = _set(
    "default defaulted bad fraud fraudulent churn churned responded subscribed converted purchased clicked lapsed "
    "exited attrition attrited cancelled canceled readmitted spam "
    "claim died dead death poor positive pos malignant sick disease failed fail late delinquent ausfall 违约 坏"
)
NON_EVENT = _set(
    "good paid repaid repay repayment current performing legit legitimate genuine alive negative neg benign healthy ok "
    "stay stayed retain retained retention 好"
)
NEGATION = _set("no non not never kein")
NOT_AN_OUTCOME = _set("sex gender male female married correct incorrect wrong misclassified error match train test")
LABEL = _set("label class output decision response result")
"""Beside the outcome, a column that is called just this holds predicted labels."""
FLAG = _set("status flag result")
PROBABILITY = _set(
    "p pd pr prob probs proba probability probabilities propensity likelihood phat eventprobability "
    "wahrscheinlichkeit 概率"
)
PERCENT = _set("pct percent percentage")
PREDICTION = _set("pred preds predict predicted prediction predictions hat yhat fitted forecast scored")
LOG_ODDS = _set("logit logits logodds odds xbeta margin decision raw link")
POINTS = _set("points pts fico scorecard credit bureau punkte")
CHAMPION = _set("champion current production prod")
UPLIFT = _set("uplift cate")
SCORE = PROBABILITY | PREDICTION | UPLIFT
SCORE |= _set("score scores points pts fico logit logits logodds xbeta champion challenger confidence punkte 评分 分数")
MODEL = _set("model models algorithm learner classifier method wflow config")
ALGORITHM = MODEL | _set("output xgb xgboost lgbm lightgbm catboost gbm rf forest lr glm logreg logistic svm nn mlp")
OF_A_MODEL = SCORE | ALGORITHM | LOG_ODDS | CHAMPION | EVENT | TRUTH | _set("risk final new old v")
"""A name with other words than these, such as CreditScore, may be an input's."""
BOOKKEEPING = _set(
    "select selected selection sampling inclusion prior threshold cutoff version "
    "resid residual error se std stderr lower upper lcl ucl"
)
ID = _set("id key uuid identifier index unnamed rownum")
ROW = _set("row rowindex rowid rownum rownames")
FOLD = _set("fold resample repeat rep")
PERIOD = _set("period month quarter week date timestamp datetime vintage cohort snapshot yyyymm monat datum 月份")
BIRTH = _set("birth birthday birthdate born dob geburtsdatum geburtstag")
GRADE = _set("grade rating")
SEGMENT = _set("segment region channel product country portfolio branch industry sector")
TREATMENT = _set("treatment treated treat trt mailed contacted exposed")
ACTION = _set("e mail email mailing letter sms call contact offer coupon voucher campaign promo")
CONTROL = _set("control holdout ctrl untreated unmailed kontrolle kontrollgruppe 对照组")
TRAINING = _set("train training dev development")
WEIGHT = _set("weight weights wt wgt w gewicht")
COUNT = _set("count n freq frequency")
ROW_COUNT = COUNT | _set("accounts obligors customers loans rows cases total trials mailed contacts anzahl")
NUMBER_OF = _set("num number nb of obs observations")
EVENT_COUNT = EVENT | _set("defaults events bads frauds claims deaths positives responders responses successes")

ACTUAL = TRUTH | _set("realised realized")
AMOUNT = _set("amount cost costs claim claims loss losses spend sales revenue price severity demand lgd ccf")
ESTIMATE = _set("estimate estimated expected")
LGD = _set("lgd ccf realised realized")
EXPOSURE = _set("exposure expo")
AT_STAKE = EXPOSURE | _set("ead disbursed balance")

ORDINAL = GRADE | _set("quality stars star severity stage level priority tier rank band satisfaction")
"""Classes that are numbers or single letters, in a column of such a name, run from low to high."""
SCALES = (
    "none, very low, low, medium, mid, moderate, normal, high, very high, critical, urgent, top",
    "none, minimal, mild, minor, moderate, major, serious, severe, critical, fatal",
    "very poor, very bad, poor, bad, fair, average, good, very good, excellent",
    "very negative, negative, neutral, positive, very positive",
    "strongly disagree, disagree, neutral, agree, strongly agree",
    "small, medium, large",
    "aaa, aa, a, bbb, bb, b, ccc, cc, c, d",
)

TOOL_LABEL = re.compile(r"\$[A-Z]+\d*-.+|_INTO_|EM_CLASSIFICATION|[IUD]_.+|PGR_\d+")
"""A predicted label of SAS or SPSS, if the column holds labels."""
TOOL_PROBABILITY = re.compile(r"\$[A-Z]+P\d*-.+|IP_.+|PRE_\d+")
OF_LAST_LABEL = (".fitted", "scored probabilities", "decision_function")
"""Outputs that R, Azure ML and scikit-learn give for the label that sorts last."""
SPELLINGS = {YES: ("1", "1.0", "true", "yes", "y"), NO: ("0", "0.0", "false", "no", "n")}
UNSPACED = ("违约", "概率", "评分", "分数", "月份")
"""Chinese words, which no space parts from the rest of a name."""


def words(name: str) -> frozenset[str]:
    """The words of names such as pd_champion, PredProb and P(bad). A code such as RAC1P has no word p."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    found = frozenset(re.findall(r"[^\W\d_]+", re.sub(r"(?<=\d)[a-z]\b", "", spaced)))
    found |= {word for word in UNSPACED if word in name}
    return found | {"logodds"} if {"log", "odds"} <= found or {"decision", "function"} <= found else found


def leaning(label: str) -> int:
    """1 for a label that sounds like an event, -1 for one that sounds like its absence, otherwise 0."""
    found = words(label)
    side = bool(found & EVENT) - bool(found & NON_EVENT)
    return (-side or -1) if found & NEGATION else side


def in_order(labels: Sequence[str], column: frozenset[str]) -> tuple[str, ...] | None:
    """Classes along their scale, if they seem to have one. `column` holds the words of their column's name."""
    plain = {label: re.sub(r"[\s_]+", " ", label.casefold()) for label in labels}
    are_letters = all(re.fullmatch("[a-z]", each) for each in plain.values())
    if are_letters or all(re.fullmatch(r"-?\d+(\.\d+)?", each) for each in plain.values()):
        return tuple(sorted(labels, key=str.casefold if are_letters else float)) if column & ORDINAL else None
    for scale in (each.split(", ") for each in SCALES):
        if set(plain.values()) <= set(scale):
            return tuple(label for step in scale for label in labels if plain[label] == step)
    return None


def stems(name: str, label: str) -> set[tuple[str, str]]:
    """What stands before and after the label, wherever the name holds it. R and SAS replace a label's marks."""
    plain = re.sub(r"\W", "_", name.casefold())
    found = set()
    for spelling in SPELLINGS.get(meaning(label), (label, meaning(label))):
        part = re.escape(re.sub(r"\W", "_", spelling.casefold()))
        found |= {(plain[: each.start()], plain[each.end(1) :]) for each in re.finditer(f"(?=({part}))", plain)}
    return found


def ends_with(name: str, label: str) -> bool:
    """Whether the label is the last word of the name, as in P_0, p0 and P (Churn=No), but not in pd_v0 or pd_2_0."""
    for before, after in stems(name, label):
        is_attached = name[len(before) :][:1].isdigit() and before.rpartition("_")[2] in SCORE | {"class"}
        is_apart = before[-1:] in ("", "_") and not re.search(r"\d_$", before)
        if (is_attached or is_apart) and not after.strip("_"):
            return True
    return False
