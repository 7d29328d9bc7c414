"""One level of `split.by`, which its engine picks out of a relation."""

from functools import cached_property

from reportgen.config.schema import Config
from reportgen.sources.cleaning.readers import level_key
from reportgen.sources.engines.engine import SqlColumn
from reportgen.sources.engines.planning import is_large
from reportgen.sources.engines.relation import Relation
from reportgen.sources.table import absent_level_error

ALIAS = "reportgen_level"


def is_parted_in_engine(config: Config, name: str, relation: Relation) -> bool:
    """Whether its levels are read one by one, and not together into memory. A recorded query is kept to."""
    if relation.dataset.join.files:
        return False
    if recorded := config.context.queries.get(name):
        return ALIAS in recorded
    return bool(relation.id or relation.cluster) or is_large(config, name, relation)


class LevelRelation(Relation):
    """The lines of a relation that have any spelling of one level."""

    def __init__(self, whole: Relation, level: str) -> None:
        super().__init__(whole.name, whole.dataset, whole.spec, None, whole.connect)
        self._whole = whole
        self._level = level

    @cached_property
    def source(self) -> str:
        whole = self._whole
        assert whole.spec.split
        by = whole.spec.split.name
        own = [written for written, read in whole.spellings_of(by).items() if level_key(read) == level_key(self._level)]
        if not own:
            raise absent_level_error(self.name, self._level, by)
        listed = ", ".join(map(whole.dialect.literal, own))
        return f"(SELECT * FROM {whole.source} WHERE {whole.fields[by].text} IN ({listed})) AS {ALIAS}"

    @cached_property
    def fields(self) -> dict[str, SqlColumn]:
        return self._whole.fields

    def shown(self, query: str) -> str:
        return self._whole.shown(query)
