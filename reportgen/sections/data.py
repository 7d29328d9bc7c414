"""Rows read, excluded and used; the event rate; the scores of each class."""

from reportgen.sections.base import NoOptions, Section


class Data(Section[NoOptions]):
    name = "data"
    checks = ("data_quality",)

    @property
    def reasons(self) -> list[str]:
        """Every reason for which a row was left out."""
        counts = (model for dataset in self.study.datasets.values() for model in dataset.models.values())
        return list(dict.fromkeys(reason for model in counts for reason in model.excluded))
