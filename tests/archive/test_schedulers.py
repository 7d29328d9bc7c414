import re
import shlex
import subprocess
from datetime import date, timedelta
from xml.etree import ElementTree

import pytest
import yaml

from reportgen import ConfigError, VerificationError, verify
from reportgen.archive.schedule import SCHEDULERS, make_schedule


def entry(desk, scheduler):
    return SCHEDULERS[scheduler](make_schedule([desk.config], None, [], 3, "18:30"))


def test_the_cron_command_runs_with_no_environment(desk):
    last = date.today().replace(day=1) - timedelta(1)
    desk.configure(baseline=None, sections=["status"])
    line = desk.command("schedule", "cards.yaml", "--format", "pdf", cwd=desk.folder).stdout.splitlines()[-1]
    *when, command = line.split(" ", 5)
    assert when == ["0", "6", "5", "*", "*"]
    assert not re.search(r"(?<!\\)%", command)
    desk.land(last.month, year=last.year)
    shell = ["env", "-i", "/bin/sh", "-c", command.replace("\\%", "%")]
    done = subprocess.run(shell, cwd="/", capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert "report.pdf" in verify(desk.archive / f"{last:%Y-%m}" / "r1").files


def test_systemd_escapes_its_specifiers_and_variables(desk):
    text = entry(desk, "systemd")
    assert '''/it's 100%% \\"ours\\" $$HOME/cards.yaml" "--period" "previous"''' in text
    assert "OnCalendar=*-*-03 18:30:00" in text


def test_the_windows_task_is_xml(desk):
    task = ElementTree.fromstring(entry(desk, "windows"))
    assert task.findtext(".//{*}Arguments").endswith("""100% \\"ours\\" $HOME/cards.yaml" --period previous""")
    assert task.findtext(".//{*}Day") == "3"


def test_the_workflow_names_paths_within_the_repository(desk):
    (desk.folder.parent / ".git").mkdir()
    workflow = yaml.safe_load(entry(desk, "github"))
    assert workflow["on"]["schedule"] == [{"cron": "30 18 3 * *"}]
    words = shlex.split(workflow["jobs"]["run"]["steps"][4]["run"])
    assert words[-3:] == [f"./{desk.folder.name}/cards.yaml", "--period", "previous"]


def test_a_fixed_as_of_that_would_freeze_the_checks_is_never_silent(desk):
    late = {"outcome": {"column": "bad", "horizon_months": 1}, "sections": ["status"]}
    desk.configure(**late, as_of="2026-03-31")
    run = ("run", desk.config, "--quiet", "--format", "html", "--period")
    assert "as_of is fixed at 2026-03-31" in desk.command("schedule", desk.config).stderr
    assert desk.command(*run, "2026-03").stderr == ""
    assert "Remove as_of" in desk.command(*run, "2026-04").stderr
    assert "Remove as_of" in (desk.archive / "run.log").read_text()
    said = ["later outcomes are ignored" in (desk.archive / f"2026-0{n}/r1/report.html").read_text() for n in (3, 4)]
    assert said == [False, True]
    desk.configure(**late)
    assert desk.command("schedule", desk.config).stderr == desk.command(*run, "2026-04").stderr == ""


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_every_variable_that_the_run_reads_is_named(desk, scheduler):
    (desk.folder / ".git").mkdir()
    spark = {"table": "t", "remote": "sc://127.0.0.1:15002", "token_env": "SPARK_TOKEN"}
    oauth = {"token_url": "https://127.0.0.1/token", "client_id": "app", "client_secret_env": "MAIL_SECRET"}
    email = {"from": "a@example.com", "to": "b@example.com", "smtp": {"host": "127.0.0.1", "user": "a", "oauth": oauth}}
    datasets = {"dev": {"table": "t", "url_env": "WAREHOUSE_URL"}, "live": {"spark": spark}}
    desk.configure(datasets=datasets, baseline="dev", email=email)
    text = entry(desk, scheduler)
    names = ["WAREHOUSE_URL", "SPARK_TOKEN", "MAIL_SECRET"]
    assert [name for name in names if name not in text] == []
    assert ("\nEnvironmentFile=%h/.config/reportgen-cards.env\n" in text) == (scheduler == "systemd")
    if scheduler == "github":
        steps = yaml.safe_load(text)["jobs"]["run"]["steps"]
        assert steps[4]["env"] == {name: f"${{{{ secrets.{name} }}}}" for name in names}
        assert "fonts-noto-cjk" in steps[2]["run"] and "\n" not in steps[2]["run"]


def test_many_configs_fit_the_length_that_cron_allows(desk):
    configs = [desk.configure(f"model-{number}") for number in range(130)]
    _, *variables, line = SCHEDULERS["cron"](make_schedule(configs[:100], None, [], 3, "18:30")).splitlines()
    assert max(map(len, [*variables, line])) < 998
    shell = ["/bin/sh", "-c", "printf '%s\\n' " + line.split(" ", 5)[5]]
    done = subprocess.run(shell, env=dict(each.split("=", 1) for each in variables), capture_output=True, text=True)
    assert done.stdout.splitlines()[4:] == ["run", *map(str, configs[:100]), "--period", "previous", "--quiet"]
    with pytest.raises(ConfigError, match="longer than cron allows"):
        SCHEDULERS["cron"](make_schedule(configs, None, [], 3, "18:30"))


def test_committing_blind_copies_is_warned_of(desk):
    desk.configure(email={"from": "a@example.com", "to": "b@example.com", "bcc": "c@example.com"})
    assert make_schedule([desk.config], None, [], 3, "18:30").warnings_for("cron") == ()
    done = desk.command("schedule", desk.config, "--for", "github", cwd=desk.folder)
    assert "warning: email.bcc: the workflow commits the archive" in done.stderr


def test_the_workflows_archive_verifies_in_a_clone_that_converts_line_endings(desk, program, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "no-config"))

    def shell(script, folder=desk.folder):
        subprocess.run([program("bash"), "-ec", script], cwd=folder, check=True, capture_output=True)

    shell("git init -q --bare origin", tmp_path)
    shell("git init -q; git add .; git -c user.name=T -c user.email=t@example.com commit -m Data")
    shell("git remote add origin ../origin; git push -u origin HEAD")
    desk.run(formats=("html",))
    *_, keep, push = yaml.safe_load(entry(desk, "github"))["jobs"]["run"]["steps"]
    shell(f"{keep['run']}\n{push['run']}\n{push['run']}")
    shell("git -c core.autocrlf=true clone origin clone", tmp_path)
    report = tmp_path / "clone/outputs/archive/cards/2026-04/r1"
    assert b"\r\n" in (tmp_path / "clone/cards.yaml").read_bytes()
    assert "report.html" in verify(report).files
    (report / "results.json").write_bytes((report / "results.json").read_bytes().replace(b"\n", b"\r\n"))
    with pytest.raises(VerificationError, match="its line endings were converted"):
        verify(report)
