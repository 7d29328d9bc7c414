"""The definitions and limits that this report used."""

from reportgen.metrics import bootstrap, recalibration
from reportgen.sections.base import NoOptions, Section


class Methods(Section[NoOptions]):
    name = "methods"
    replicates = bootstrap.REPLICATES
    cells = bootstrap.CELLS
    period_cells = bootstrap.CELLS_IN_A_PERIOD
    seed = bootstrap.SEED
    folds = recalibration.FOLDS
