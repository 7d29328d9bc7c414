"""Write the examples into a folder, as configs/ and data/."""

import json
from contextlib import suppress
from pathlib import Path

from reportgen.bundle.folder import writing_in
from reportgen.bundle.manifest import sha256
from reportgen.demo.amounts import simulate_policies, simulate_workouts
from reportgen.demo.campaign import simulate_campaign
from reportgen.demo.cards import simulate_cards
from reportgen.demo.corporates import simulate_corporates
from reportgen.demo.loans import simulate_loans
from reportgen.demo.offer import simulate_offer
from reportgen.demo.tickets import simulate_tickets
from reportgen.errors import OutputError, Problem

SHIPPED = Path(__file__).parent / "configs"
EXAMPLES = (
    "card-default.yaml",
    "campaign-response.yaml",
    "loan-monitoring.yaml",
    "campaign-brief.yaml",
    "offer-brief.yaml",
    "corporate-rating.yaml",
    "claim-cost.yaml",
    "workout-lgd.yaml",
    "ticket-routing.yaml",
)
RECORD = "data/.demo.json"  # the hash of each file as it was written, which tells an older demo's from a user's


def write_examples(folder: Path) -> list[Path]:
    """Write the examples, and return their configs in building order. A user's work is never overwritten."""
    shipped = (file for file in sorted(SHIPPED.iterdir()) if file.is_file() and not file.name.startswith("."))
    files = {f"configs/{file.name}": file.read_bytes() for file in shipped}
    tables = {f"cards/{name}": table for name, table in simulate_cards().items()} | {"campaign": simulate_campaign()}
    tables["offer"] = simulate_offer()
    tables |= {f"loans/scores_{month}": table for month, table in simulate_loans().items()}
    tables["corporates"] = simulate_corporates()
    tables |= {"policies": simulate_policies(), "workouts": simulate_workouts(), "tickets": simulate_tickets()}
    for name, rows in tables.items():
        files[f"data/{name}.csv"] = rows.to_csv(index=False, lineterminator="\n").encode()
    with writing_in(folder):
        for name in _stale(folder, files):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(files[name])
        record = {name: sha256(data) for name, data in files.items()}
        (folder / RECORD).write_text(json.dumps(record, indent=1), encoding="utf-8")
    return [folder / "configs" / name for name in EXAMPLES]


def _stale(folder: Path, files: dict[str, bytes]) -> list[str]:
    """The files that are absent, or as an older demo left them."""
    present = {name: sha256((folder / name).read_bytes()) for name in files if (folder / name).exists()}
    stale = [name for name, data in files.items() if present.get(name) != sha256(data)]
    recorded = {}
    with suppress(FileNotFoundError, ValueError):
        if isinstance(record := json.loads((folder / RECORD).read_bytes()), dict):
            recorded = record
    if theirs := [name for name in stale if name in present and present[name] != recorded.get(name)]:
        what = "differs from the demo's file of that name, and would be overwritten."
        mend = "Move it, or name another folder. To build a config that you have edited, use reportgen build."
        raise OutputError(*(Problem(str(folder / name), what, mend) for name in theirs))
    return stale
