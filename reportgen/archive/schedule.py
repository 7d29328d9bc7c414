"""`reportgen schedule`: what to run and when, in the words of each scheduler in templates/schedulers/."""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from reportgen.archive.periods import PREVIOUS, frequency_of
from reportgen.archive.run import load_jobs
from reportgen.checks.warnings import StudyWarning, fixed_as_of
from reportgen.config.fields import store_of
from reportgen.config.schema import Config
from reportgen.errors import ConfigError, Problem, quoted
from reportgen.metrics.periods import MONTHS_IN, Frequency
from reportgen.render.templates import TEMPLATES
from reportgen.sources.counting.maturity import fixed_date
from reportgen.sources.formats.stores import STORES

FINEST_FIRST: tuple[Frequency, ...] = ("daily", "weekly", "monthly", "quarterly", "yearly")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = "January February March April May June July August September October November December"
LONGEST_CRON_LINE = 990  # bytes; cron refuses or cuts a command of about 1,000
BCC_IN_GIT = Problem(
    "email.bcc",
    "the workflow commits the archive, whose delivery.json and config.resolved.json name every recipient.",
    "Keep the repository from those who should not see them, or send to a mailing list.",
)


@dataclass(frozen=True)
class Schedule:
    """What a scheduler is to run, and when."""

    name: str
    arguments: tuple[str | Path, ...]
    """Those of `reportgen`. Paths are absolute."""
    archives: tuple[Path, ...]
    frequency: Frequency
    day: int
    """Of the month or, if weekly, of the week from Monday."""
    hour: int
    minute: int
    secrets: tuple[str, ...] = ()
    """The environment variables that the scheduler must provide."""
    warnings: tuple[StudyWarning, ...] = ()
    has_bcc: bool = False

    def warnings_for(self, scheduler: str) -> tuple[StudyWarning | Problem, ...]:
        return (*self.warnings, BCC_IN_GIT) if self.has_bcc and scheduler == "github" else self.warnings


def make_schedule(
    sources: Sequence[Path], out: Path | None, options: Sequence[str], day: int | None, at: str
) -> Schedule:
    jobs = load_jobs(sources)
    if problems := [problem for job in jobs if job.error for problem in job.error.problems]:
        raise ConfigError(*problems)
    configs = [job.config for job in jobs if job.config]
    arguments: list[str | Path] = ["run", *(source.absolute() for source in sources)]
    if out:
        arguments += ["--out", out.absolute()]
    if any(config.period or not config.as_of for config in configs):
        arguments += ["--period", PREVIOUS]
    frequency = min(map(frequency_of, configs), key=FINEST_FIRST.index)
    name = re.sub(r"[^A-Za-z0-9]+", "-", f"reportgen-{configs[0].name if len(configs) == 1 else 'models'}").strip("-")
    archives = tuple(dict.fromkeys((out or config.output / "archive").absolute() for config in configs))
    secrets = tuple(dict.fromkeys(variable for config in configs for variable in _variables(config)))
    has_bcc = any(config.email and config.email.bcc for config in configs)
    warnings = tuple(fixed_as_of(config) for config in configs if fixed_date(config))
    arguments += options
    day = _day(day, frequency)
    if not (time := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", at, re.ASCII)):
        raise ConfigError(Problem("--at", f"{quoted(at)} is not a time of day.", "Write it like 06:00 or 18:30."))
    hour, minute = map(int, time.groups())
    return Schedule(name, tuple(arguments), archives, frequency, day, hour, minute, secrets, warnings, has_bcc)


def _variables(config: Config) -> list[str]:
    """The environment variables that a run of this config reads."""
    datasets = config.datasets.values()
    names = [each.url_env for each in datasets] + [each.spark.token_env for each in datasets if each.spark]
    stores = {store_of(file.path) for each in datasets for file in each.with_joined if file.path}
    names += [name for scheme, store in STORES.items() if scheme in stores for name in store.credentials]
    if config.email and config.email.smtp:
        names.append(config.email.smtp.secret_env)
    return [name for name in names if name]


def _day(day: int | None, frequency: Frequency) -> int:
    default, last = (2, 7) if frequency == "weekly" else (5, 28)
    if day is not None and frequency == "daily":
        raise ConfigError(Problem("--day", "has no meaning for daily periods.", "Leave it out."))
    if day is not None and not 1 <= day <= last:
        raise ConfigError(Problem("--day", f"got {day}.", f"For {frequency} periods, give a day from 1 to {last}."))
    return day or default


def cron(schedule: Schedule) -> str:
    """A crontab line. Where it would be too long, each path is a variable, set on a line of its own above it."""
    words = [*_command(schedule), "--quiet"]
    lines = [_cron_line(schedule, map(shlex.quote, words))]
    if not _fits_cron(lines):
        paths = [str(each) for each in schedule.arguments if isinstance(each, Path)]
        names = {path: f"RG{number}" for number, path in enumerate(paths, 1) if path == path.rstrip()}
        short = (f'"${names[word]}"' if word in names else shlex.quote(word) for word in words)
        lines = [*(f"{name}={path}" for path, name in names.items()), _cron_line(schedule, short)]
    if not _fits_cron(lines):
        mend = "Schedule the configs in two groups, or use --for systemd."
        raise ConfigError(Problem("--for cron", "the command would be longer than cron allows.", mend))
    return _fill("cron", schedule, entry="\n".join(lines))


def _cron_line(schedule: Schedule, words: Iterable[str]) -> str:
    """Cron ends a command at a bare %, even in quotes, and reads a backslash before one as its own."""
    return f"{_five_fields(schedule)} " + " ".join(words).replace("\\%", "\\''%").replace("%", "\\%")


def _fits_cron(lines: list[str]) -> bool:
    return all(len(line.encode()) <= LONGEST_CRON_LINE for line in lines)


def systemd(schedule: Schedule) -> str:
    day = {
        "daily": "*-*-*",
        "weekly": f"{WEEKDAYS[(schedule.day - 1) % 7][:3]} *-*-*",
        "monthly": f"*-*-{schedule.day:02}",
        "quarterly": f"*-01,04,07,10-{schedule.day:02}",
        "yearly": f"*-01-{schedule.day:02}",
    }[schedule.frequency]
    program, *words = ('"' + re.sub(r'([\\"])', r"\\\1", word).replace("%", "%%") + '"' for word in _command(schedule))
    command = " ".join([program, *(word.replace("$", "$$") for word in words)])
    if schedule.secrets:
        command += f"\nEnvironmentFile=%h/.config/{schedule.name}.env"
    return _fill("systemd", schedule, command=command, when=f"{day} {schedule.hour:02}:{schedule.minute:02}:00")


def windows(schedule: Schedule) -> str:
    program, *words = _command(schedule)
    arguments = subprocess.list2cmdline(words)
    if found := re.search(r"%\w+%", f"{program} {arguments}"):
        what = "would be read by Task Scheduler as a variable, and cannot be escaped."
        raise ConfigError(Problem(quoted(found[0]), what, "Rename the file or folder."))
    months = "".join(f"<{name}/>" for name in MONTHS.split()[:: MONTHS_IN.get(schedule.frequency, 1)])
    when = {
        "daily": "<ScheduleByDay><DaysInterval>1</DaysInterval></ScheduleByDay>",
        "weekly": f"<ScheduleByWeek><DaysOfWeek><{WEEKDAYS[(schedule.day - 1) % 7]}/></DaysOfWeek>"
        "<WeeksInterval>1</WeeksInterval></ScheduleByWeek>",
    }.get(schedule.frequency) or (
        f"<ScheduleByMonth><DaysOfMonth><Day>{schedule.day}</Day></DaysOfMonth><Months>{months}</Months></ScheduleByMonth>"
    )
    values = {"program": escape(f'"{program}"'), "arguments": escape(arguments), "when": when}
    text = _fill("windows", schedule, time=f"{schedule.hour:02}:{schedule.minute:02}", **values)
    return text.encode("ascii", "xmlcharrefreplace").decode()  # whatever encoding the shell saves it in


def github(schedule: Schedule) -> str:
    """A GitHub Actions workflow. The runner has its own checkout, so paths start from the repository's root."""
    first = Path(schedule.arguments[1]).resolve()
    root = next((folder for folder in first.parents if (folder / ".git").exists()), Path.cwd().resolve())
    words = [_within(each, root) if isinstance(each, Path) else each for each in schedule.arguments]
    keep = ["git", "--literal-pathspecs", "add", "-f", *(_within(path, root) for path in schedule.archives)]
    steps = {"command": ["python", "-P", "-m", "reportgen", *words], "keep": keep}
    quoted_steps = {key: json.dumps(shlex.join(step), ensure_ascii=False) for key, step in steps.items()}
    if schedule.secrets:
        quoted_steps["command"] += "\n        env:"
    return _fill("github", schedule, when=_five_fields(schedule), **quoted_steps)


def _within(path: Path, root: Path) -> str:
    if not path.resolve().is_relative_to(root):
        raise ConfigError(Problem(str(path), f"is outside the repository at {root}.", "Move it into the repository."))
    if "${{" in str(path):
        raise ConfigError(Problem(str(path), "would be read by GitHub as an expression.", "Rename it."))
    return f"./{path.resolve().relative_to(root).as_posix()}"


def _command(schedule: Schedule) -> list[str]:
    """The command to schedule. -P keeps the scheduler's working folder off Python's path."""
    words = [sys.executable, "-P", "-m", "reportgen", *map(str, schedule.arguments)]
    if broken := [word for word in words if re.search(r"[\x00-\x1f\ud800-\udfff]", word)]:
        raise ConfigError(Problem(quoted(broken[0], 200), "holds a character that no scheduler takes.", "Rename it."))
    return words


def _five_fields(schedule: Schedule) -> str:
    days = {"daily": "* * *", "weekly": f"* * {schedule.day % 7}", "monthly": f"{schedule.day} * *"}
    days |= {"quarterly": f"{schedule.day} 1,4,7,10 *", "yearly": f"{schedule.day} 1 *"}
    return f"{schedule.minute} {schedule.hour} {days[schedule.frequency]}"


def _fill(template: str, schedule: Schedule, /, **values: str) -> str:
    """The template, filled in. A line with {secret} appears once for each variable that the run needs."""
    lines = (TEMPLATES / "schedulers" / f"{template}.txt").read_text("utf-8").splitlines(keepends=True)
    return "".join(
        line.format(name=schedule.name, secret=secret, **values)
        for line in lines
        for secret in (schedule.secrets if "{secret}" in line else ("",))
    )


SCHEDULERS = {"cron": cron, "systemd": systemd, "windows": windows, "github": github}
