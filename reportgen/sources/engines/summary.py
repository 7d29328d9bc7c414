"""The table of a part for each kind of outcome, and the `Source` that reads it."""

from dataclasses import dataclass

from reportgen.config.kinds import kind_for
from reportgen.config.schema import Config
from reportgen.sources.cleaning.cleaner import Cleaner
from reportgen.sources.columns import ColumnSpec
from reportgen.sources.counting.parts import Part
from reportgen.sources.engines.amounts import AmountTable
from reportgen.sources.engines.classes import ClassTable
from reportgen.sources.engines.parts import PartTable
from reportgen.sources.engines.relation import Relation
from reportgen.sources.rows import Plan, Reading

TABLES = {"labels": PartTable, "numbers": AmountTable, "classes": ClassTable}
"""By what the outcome's column holds."""


def table_of(config: Config, relation: Relation, plan: Plan, part: Part, whole: ColumnSpec) -> PartTable:
    return TABLES[kind_for(config).holds](config, relation, plan, part, whole)


@dataclass(frozen=True)
class PartSource:
    """Every row of a relation, in a few of its columns."""

    table: PartTable
    ids_held_in = None

    @property
    def name(self) -> str:
        return self.table.name

    def read(self, cleaner: Cleaner) -> list[Reading]:
        table = self.table
        cleaner.spec = table.spec
        records, details = cleaner.clean(table)
        return [table.relation.reading(table.sha256, records, details, f"{table.query}; -- groups: {table.size}")]
