"""baseline.json: what a later report needs in order to use this one as its baseline."""

from reportgen.analysis.study import Study

BASELINE = "baseline.json"
VERSION = 1


def baseline(study: Study) -> dict[str, object]:
    one = study.focus
    fitted = None if one.lacking else one.isotonic_map
    return {
        "baseline_version": VERSION,
        "dataset": one.dataset,
        "model": one.model,
        "auc": one.auc.value,
        "auc_variance": None if one.auc.se is None else one.auc.se**2,
        "band_cutoffs": [band.cutoff for band in one.bands()],
        "isotonic_map": fitted and {"scores": fitted.scores.tolist(), "rates": fitted.rates.tolist()},
    }
