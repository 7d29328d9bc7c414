"""Objects in S3, on a MinIO server that these tests start on loopback. Its credentials are made up."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import traceback
import uuid
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
import s3fs
import yaml
from aiobotocore.session import AioSession
from deltalake import write_deltalake
from typer.testing import CliRunner

import reportgen
from reportgen.cli.app import app
from reportgen.sources.formats import stores
from tests.support.measuring import CONFIG
from tests.support.months import MONITORING, sound
from tests.support.samples import fawcett

pytestmark = pytest.mark.xdist_group("minio")
KEY = "made-up-key"
SECRET = "made-up-secret"
ROW = "y,s\n1,0.5\n"


@pytest.fixture(scope="module")
def endpoint(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("minio")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    command = [program("minio"), "server", folder / "data", "--address", f"127.0.0.1:{port}"]
    env |= {"HOME": str(folder), "PATH": os.environ["PATH"]}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            assert any(line.startswith("API:") for line in server.stdout), "MinIO did not start"
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@dataclass
class Bucket:
    client: s3fs.S3FileSystem
    name: str

    def __truediv__(self, key: str) -> str:
        return f"s3://{self.name}/{key}"

    def put(self, key: str, data: str | pd.DataFrame) -> None:
        self.client.pipe_file(self / key, (data if isinstance(data, str) else data.to_csv(index=False)).encode())

    def upload(self, folder: Path) -> None:
        for file in filter(Path.is_file, folder.rglob("*")):
            self.client.pipe_file(self / file.relative_to(folder.parent).as_posix(), file.read_bytes())


@pytest.fixture(autouse=True)
def bucket(endpoint, monkeypatch, tmp_path):
    """An empty bucket, in an environment that leads a client nowhere but to this server."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_")) or name.upper().endswith("PROXY")]:
        monkeypatch.delenv(name)
    own = {"ENDPOINT_URL": endpoint, "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET, "EC2_METADATA_DISABLED": "true"}
    for name, value in (own | {"CONFIG_FILE": os.devnull, "SHARED_CREDENTIALS_FILE": os.devnull}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    bucket = Bucket(s3fs.S3FileSystem(skip_instance_cache=True), uuid.uuid4().hex)
    bucket.client.mkdir(bucket.name)
    yield bucket
    left = [each.name for each in (tmp_path / "scratch").iterdir() if not each.name.startswith("_jinja2-cache")]
    assert left == [], "a copy was left behind"


def build(path, out="out"):
    return reportgen.build(CONFIG | {"datasets": {"d": path}}, out=out, formats="json")


def manifest(folder):
    return json.loads(Path(folder, "manifest.json").read_text())


def failure(config, kind=reportgen.DataError):
    """The message, once it is known that not even the traceback holds a secret or the place of the copy."""
    with pytest.raises(kind) as caught:
        reportgen.evaluate(config if isinstance(config, dict) else CONFIG | {"datasets": {"d": config}})
    told = "".join(traceback.format_exception(caught.value))
    assert [each for each in (KEY, SECRET, "scratch/reportgen-") if each in told] == []
    return str(caught.value)


def test_a_glob_gives_the_report_of_the_same_local_files(bucket, monkeypatch):
    monkeypatch.setattr(stores, "BLOCK_SIZE", 50)
    Path("scores").mkdir()
    fawcett()[:8].to_csv("scores/part 1.csv", index=False)
    fawcett()[8:].to_parquet("scores/part 2.parquet")
    Path("scores/notes.txt").write_text("no data")
    bucket.upload(Path("scores").absolute())
    built, local = build(bucket / "scores/part*"), build("scores/part*", "local")
    assert built.results["datasets"]["d"]["models"]["m"]["metrics"]["auc"]["value"] == pytest.approx(0.68)
    assert built.results == local.results
    assert manifest("out")["report_id"] == manifest("local")["report_id"]
    assert manifest("out")["inputs"][0]["sha256"] == hashlib.sha256(Path("scores/part 1.csv").read_bytes()).hexdigest()
    assert bucket / "scores/part*" in Path("out/config.resolved.json").read_text()
    assert not any(SECRET in file.read_text() or KEY in file.read_text() for file in built.files.values())

    assert reportgen.verify("out", recompute=True).recomputed
    bucket.put("scores/part 1.csv", fawcett()[:7])
    with pytest.raises(reportgen.VerificationError, match=r"part 1\.csv .* its SHA-256 differs"):
        reportgen.verify("out", recompute=True)
    bucket.client.rm(bucket / "scores", recursive=True)
    with pytest.raises(reportgen.VerificationError, match=r"s3://.* was not found"):
        reportgen.verify("out", recompute=True)
    assert reportgen.verify("out", recompute=True, data=".").recomputed


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("a/*.csv", ["a/1.csv", "a/[1].csv"]),
        ("a/[1].csv", ["a/[1].csv"]),
        ("a/[12].csv", ["a/1.csv"]),
        ("*/?/*.csv", ["a/b/2.csv"]),
        ("**/?.csv", ["0.csv", "a/1.csv", "a/b/2.csv"]),
        ("a/**", ["a/1.csv", "a/[1].csv", "a/b/2.csv"]),
    ],
)
def test_what_a_pattern_matches(bucket, read, pattern, expected):
    for key in ("0.csv", "a/1.csv", "a/[1].csv", "a/.hidden.csv", "a/b/2.csv"):
        bucket.put(key, ROW)
    readings = read(Path(bucket / pattern)).read_log.readings
    assert [each.path for each in readings] == [Path(bucket / key) for key in expected]


def test_a_partitioned_folder_has_the_hash_of_a_local_one(bucket, tmp_path):
    fawcett().assign(part=["a", "b"] * 10).to_parquet("t", partition_cols=["part"])
    bucket.upload(tmp_path / "t")
    bucket.client.call_s3("put_object", Bucket=bucket.name, Key="t/")  # as a console makes a folder
    assert build(bucket / "t/").results == build("t", "local").results
    assert manifest("out")["inputs"] == manifest("local")["inputs"]
    bucket.put("t/_temporary/0", "x")
    assert failure(bucket / "t").startswith(f"{bucket / 't'}: holds a _temporary folder")


def test_a_delta_table_is_read_by_its_log_and_never_as_its_files(bucket, tmp_path):
    write_deltalake("t", fawcett()[:5].assign(part="a"), partition_by="part")
    write_deltalake("t", fawcett().assign(part="a"), mode="overwrite")
    bucket.upload(tmp_path / "t")
    assert build(bucket / "t").results["datasets"]["d"]["models"]["m"]["rows"] == 20
    assert manifest("out")["delta_versions"] == {"datasets.d": 1}
    write_deltalake("t", fawcett().assign(part="b"), mode="append")
    bucket.upload(tmp_path / "t")
    assert reportgen.verify("out", recompute=True).recomputed
    for part in ("t/part=a", "t/**/*.parquet"):
        assert failure(bucket / part).startswith(f"{bucket / 't'}: is a Delta, Hudi or Iceberg table")


def test_init_check_and_schedule(bucket):
    bucket.put("in/cards.csv", fawcett())
    assert CliRunner().invoke(app, ["init", bucket / "in/cards.csv", "--no-input"]).exit_code == 0
    assert yaml.safe_load(Path("cards.yaml").read_text())["datasets"] == {"predictions": bucket / "in/cards.csv"}
    assert f"{bucket / 'in/cards.csv'}: csv, rows: 20" in CliRunner().invoke(app, ["check", "cards.yaml"]).output
    assert "AWS_SECRET_ACCESS_KEY" in CliRunner().invoke(app, ["schedule", "cards.yaml"]).output


def test_run_waits_for_outcomes_and_recomputes_from_the_objects_that_it_read(bucket, monkeypatch):
    def land(month):
        rows = sound(month).rename_axis("id").reset_index()
        bucket.put(f"live/2025-0{month}.csv", rows.drop(columns="y"))
        return rows[["id", "y"]]

    def run():
        CliRunner().invoke(app, ["run", "m.yaml", "--format", "json"])
        return sorted(each.parent.as_posix()[-10:] for each in Path("outputs/archive/m").glob("*/r*/manifest.json"))

    bucket.put("dev.csv", sound().rename_axis("id").reset_index())
    datasets = {"dev": bucket / "dev.csv", "live": {"path": bucket / "live/*", "join": {"outcome": bucket / "y/*"}}}
    config = CONFIG | MONITORING | {"datasets": datasets, "period": {"from": "file_name"}, "id": "id"}
    config |= {"outcome": {"column": "y", "horizon_months": 1}, "baseline": "dev", "assessed": "live"}
    Path("m.yaml").write_text(yaml.safe_dump(config))
    outcomes = land(1)
    assert run() == ["2025-01/r1"]
    land(2)
    bucket.put("y/2025-01.csv", outcomes)
    assert run() == ["2025-01/r1", "2025-02/r1"]
    for period in ("2025-01", "2025-02"):
        assert reportgen.verify(f"outputs/archive/m/{period}/r1", recompute=True).recomputed

    datasets["live"]["join"]["outcome"] = "s3://no-bucket/y/*"  # which is not to be taken for outcomes yet to come
    assert 'there is no bucket "no-bucket"' in failure(config | {"as_of": "2025-01-31"})


def test_errors_name_the_address(bucket):
    bucket.put("a/bad.csv", "y,p\n1,0.5\n0,x\n")
    bucket.put("a/empty.txt", "")
    assert failure(bucket / "a/*.csv").startswith(f'{bucket / "a/bad.csv"}, line 3: "p" holds "x"')
    assert failure(bucket / "a/empty.txt").startswith(f"{bucket / 'a/empty.txt'}: is empty.")
    assert failure(bucket / "a/*.xlsx").startswith(f"{bucket / 'a/*.xlsx'}: no object matches this pattern.")
    assert failure(bucket / "a/Bad.csv").startswith(f"{bucket / 'a/Bad.csv'}: there is no such object.")
    assert failure("s3://no-bucket/a.csv").startswith('s3://no-bucket/a.csv: there is no bucket "no-bucket".')


@pytest.mark.parametrize(
    "address", [f"s3://{KEY}:{SECRET}@b/a", f"s3://b/a?X-Amz-Signature={SECRET}", "s3://b/../a", "s3://"]
)
def test_an_address_that_is_not_plain_is_not_repeated(address):
    assert "is not a plain address" in failure(address)


@pytest.mark.parametrize("variable", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
def test_wrong_credentials(bucket, monkeypatch, variable):
    monkeypatch.setenv(variable, f"{SECRET}-2")
    assert "the store denied access. Check the credentials" in failure(bucket / "*.csv")


def test_no_credentials(bucket, monkeypatch):
    async def none(self):
        return None

    monkeypatch.setattr(AioSession, "get_credentials", none)  # so that no client goes looking for any
    assert "no credentials were found. Set AWS_ACCESS_KEY_ID and" in failure(bucket / "a.csv")


def test_a_server_that_is_gone(bucket, monkeypatch):
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert "the store does not answer" in failure(bucket / "a.csv")


def test_an_object_that_is_replaced_while_it_is_copied(bucket, monkeypatch):
    bucket.put("a.csv", fawcett())
    read = s3fs.S3File.read

    def replacing(self, size):
        block = read(self, size)
        bucket.put("a.csv", fawcett()[::-1])
        return block

    monkeypatch.setattr(stores, "BLOCK_SIZE", 50)
    monkeypatch.setattr(s3fs.S3File, "read", replacing)
    assert "changed while it was being read" in failure(bucket / "a.csv")


def test_an_object_that_is_replaced_unnoticed_by_the_client(bucket, monkeypatch):
    bucket.put("a.csv", fawcett())
    download = stores._Bucket.download

    def replacing(self, name, folder):
        download(self, name, folder)
        bucket.put("a.csv", fawcett()[::-1])

    monkeypatch.setattr(stores._Bucket, "download", replacing)
    assert "changed while it was being read" in failure(bucket / "a.csv")


def test_a_folder_that_is_listed_as_its_marker_is_not_passed_over(bucket, monkeypatch):
    """That is how Azure's client lists a folder beside an empty object whose key ends in a slash."""
    for key in ("t/a/1.csv", "t/b/2.csv"):
        bucket.put(key, fawcett())

    def ls(self, name, detail):
        is_marked = name == f"{bucket.name}/t/a"
        return [{"name": name, "type": "file", "size": 0}] if is_marked else bucket.client.ls(name, detail=detail)

    client = type("Marked", (s3fs.S3FileSystem,), {"ls": ls})
    monkeypatch.setattr("fsspec.filesystem", lambda scheme, **options: client(**options))
    for address in ("t/*/*.csv", "t/a/*.csv", "t"):
        assert 't/a" is listed as an object, and not as a folder' in failure(bucket / address)
    assert build(bucket / "t/a/1.csv").results["datasets"]["d"]["rows_read"] == 20


def test_without_the_extra(bucket, monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    assert "pip install '.[s3]'" in failure(bucket / "a.csv", reportgen.SetupError)
