"""Synthetic rows of several classes, whose true probabilities are known."""

import numpy as np
import pandas as pd
from scipy.special import softmax

LABELS = ["low", "mid", "high", "top"]


def columns(prefix="p", labels=LABELS):
    return {"columns": {label: f"{prefix}_{label}" for label in labels}}


CLASS = {"title": "Tickets", "outcome": {"column": "y", "kind": "class", "classes": LABELS}, "models": {"m": columns()}}
ORDERED = CLASS | {"outcome": CLASS["outcome"] | {"ordered": True}}
LABEL_ONLY = CLASS | {"models": {"m": "label"}}
WITH_RIVALS = {"models": {"m": columns(), "rival": columns("q"), "plain": "label"}}


def with_probabilities(frame, probabilities, prefix="p"):
    return frame.assign(**{f"{prefix}_{label}": probabilities[:, at] for at, label in enumerate(LABELS)})


def probabilities_in(frame, prefix="p"):
    return frame[[f"{prefix}_{label}" for label in LABELS]].to_numpy()


def tickets(seed, rows, strength=1.3, prior=(1.0, 0.5, 0.0, -1.0)):
    """The columns p_ are the truth, q_ a noisier model, and label and sure the likeliest class and its probability."""
    rng = np.random.default_rng(seed)
    logits = strength * rng.normal(size=(rows, len(LABELS))) + prior
    true = softmax(logits, axis=1)
    actual = (true.cumsum(axis=1)[:, :-1] < rng.random((rows, 1))).sum(axis=1)
    frame = pd.DataFrame({"y": np.array(LABELS)[actual], "label": np.array(LABELS)[true.argmax(axis=1)]})
    frame = frame.assign(sure=true.max(axis=1), level=rng.choice(["a", "b", "c"], rows), w=rng.integers(1, 4, rows))
    noisy = softmax(logits + rng.normal(size=logits.shape), axis=1)
    return with_probabilities(with_probabilities(frame, true), noisy, "q")


def routed(seed, rows=8000, chat=0.15, clarity=(2.0, 2.0, 2.0)):
    """Sound tickets with columns to search. `clarity` says how easy those by chat, email and phone are."""
    rng = np.random.default_rng([seed, 1])
    channel = rng.choice(3, rows, p=[chat, (1 - chat) * 0.6, (1 - chat) * 0.4])
    frame = tickets(seed, rows, 2 * np.array(clarity)[channel, None])
    return frame.assign(
        channel=np.array(["chat", "email", "phone"])[channel],
        length=rng.integers(1, 101, rows),
        month=rng.choice([f"2026-{month:02}" for month in range(1, 7)], rows),
        luck=rng.random(rows),
    )


def shuffled(frame, rows, share):
    """Among these rows, this share of the outcomes has nothing to do with the prediction."""
    return frame.assign(y=np.where(rows & (frame.luck < share), np.roll(frame.y, 1), frame.y))


def with_odds_of(frame, rows, label, factor):
    """Among these rows, the odds of one class are truly `factor` times those predicted."""
    true = probabilities_in(frame) * np.where(np.array(LABELS) == label, factor, 1.0)
    drawn = (true.cumsum(axis=1)[:, :-1] < (frame.luck.to_numpy() * true.sum(axis=1))[:, None]).sum(axis=1)
    return frame.assign(y=np.where(rows, np.array(LABELS)[drawn], frame.y))
