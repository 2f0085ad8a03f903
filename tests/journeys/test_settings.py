"""config/README.md and the pages on importing, own jobs, traces and labs."""

import random
import shutil

import pytest
import yaml

from journeys.user import User, simulated, words_in
from project import ROOT

PAGE = "config/README.md"


def test_a_plan_measures_nothing(tmp_path):
    user = User(tmp_path)
    brief = user.type(user.command(PAGE, "plan --brief"))
    assert all(name in brief for name in ("destroys nothing", "consistency", "In all"))
    assert len(user.type("drivelab plan --config scale=review")) > 2 * len(brief)
    assert (user.results.exists(), user.raw(), list(user.folder.glob("scratch/*"))) == (
        False,
        {},
        [],
    )


@pytest.mark.slow
def test_changing_settings_later(tmp_path):
    """On a real folder, so that launches of fio show what was measured."""
    user = User(tmp_path)
    disk = {"name": "this-disk", "folder": "scratch"}
    user.type(f"{user.command(PAGE, 'scale=smoke')} --until measure")
    first, launches = user.raw(), user.fio_launches()

    changed = {"scale": "smoke", "drives": [disk], "experiments": [{"road": {"repeats": 7}}]}
    user.configure(**changed)
    refusal = user.type("drivelab run", status=1)
    assert all(words in refusal for words in ("repeats", "redo"))
    assert user.fio_launches() == launches

    changed["drives"] = [disk | {"label": "Relabelled"}]
    film = tmp_path / "film.mp4"
    film.write_bytes(content := random.Random(1).randbytes(3 * 2**20))
    changed["experiments"] += ["patterns", {"copy": {"source": str(film)}}]
    user.configure(**changed, redo="road")
    user.type("drivelab run --until assemble")
    now = user.raw()
    assert now.items() > first.items()
    assert {name.split("/")[2] for name in now.keys() - first.keys()} == {"road@2", "copy"}
    assert set(user.table("measurements")["experiment"]) == {"patterns", "road", "copy"}
    assert set(user.table("measurements").query("kind == 'copy'")["moved_bytes"]) == {len(content)}
    assert film.read_bytes() == content
    assert "Relabelled" in user.report_source()


@pytest.mark.slow
def test_benches_merge_and_stored_data_is_reported_in_another_folder(tmp_path):
    user = User(tmp_path)
    drives = [{"name": name, "folder": "scratch"} for name in ("ssd-1", "ssd-2")]
    for drive in drives:
        settings = {"scale": "smoke", "experiments": ["sync"], "drives": [drive]}
        user.write("bench.yaml", yaml.safe_dump(settings))
        user.type(
            f"drivelab run --until measure --configfile bench.yaml --directory {drive['name']}"
        )
        shutil.copytree(
            user.folder / drive["name"] / "data/raw", user.folder / "kept", dirs_exist_ok=True
        )
    launches = user.fio_launches()
    user.configure(scale="smoke", drives=drives)
    user.type("drivelab run --until collect --config stored=kept")
    assert set(user.table("findings")["drive"]) == {"ssd-1", "ssd-2"}
    assert user.fio_launches() == launches


@pytest.fixture(scope="module")
def own_files(tmp_path_factory):
    """One project with the user's own results, job and trace."""
    user = User(tmp_path_factory.mktemp("own"))
    user.add_old_results()
    shutil.copy(user.folder / "config/own-job.fio", user.folder / "my.fio")
    requests = "".join(f"f read {place * 2**20} 65536\n" for place in range(200))
    user.write("traces/editor.iolog", f"fio version 2 iolog\nf add\nf open\n{requests}f close\n")
    shutil.copy(ROOT / "tests/plans/dd.blktrace.0", user.folder / "traces/sda.blktrace.0")
    _, old = user.settings("docs/importing.md", "last-year")["drives"]
    _, job = user.settings("docs/experiments/own-job.md", "my-test")["experiments"]
    (apps,) = user.settings("docs/experiments/apps.md", "editor.iolog")["experiments"]
    user.configure(drives=[simulated("tlc"), old], experiments=["rated", job, apps])
    user.write("report/charts.mplstyle", "axes.formatter.use_mathtext: True\n")
    user.type("drivelab run --until assemble")
    return user


@pytest.mark.slow
def test_old_results_stand_beside_a_drive(own_files):
    findings = own_files.table("findings").query("drive == 'last-year'")
    assert set(findings["basis"]) == {"imported"}
    assert {"rated", "road"} <= set(findings["experiment"])
    best = "drive == 'last-year' and condition == 'SEQ1M Q8T1 read' and unit == 'MB/s'"
    assert own_files.finding(best) == pytest.approx(3145.728)
    assert all(words in own_files.report_source() for words in ("last-year", "3,150"))


@pytest.mark.slow
def test_a_job_of_ones_own_is_swept(own_files):
    passes = own_files.table("measurements").query(
        "experiment == 'my-test' and direction == 'read'"
    )
    swept = set(zip(passes["block_bytes"], passes["depth"], strict=True))
    assert swept == {(size, depth) for size in (4096, 65536) for depth in (1, 8)}
    assert all(words in own_files.report_source() for words in ("Other jobs", "my-test"))


@pytest.mark.slow
def test_traces_of_ones_own_are_replayed(own_files):
    speeds = own_files.table("findings").query("experiment == 'apps' and metric == 'throughput'")
    assert set(speeds["condition"]) == {"database", "editor.iolog"}
    assert "no speed for sda.blktrace.0, which ended too soon" in own_files.report_source()


@pytest.mark.slow
def test_a_style_may_set_numbers_as_formulas(own_files):
    charts = [path for path in own_files.results.glob("exhibits/*.svg") if "log" in path.name]
    assert any("mathdefault" in path.read_text() for path in charts)
    assert [path.name for path in charts if "mathdefault" in "".join(words_in(path))] == []


def test_old_results_become_a_table_and_a_log_a_picture(tmp_path):
    user = User(tmp_path)
    user.add_old_results()
    for job in (1, 2):
        rows = (
            f"{s * 1000}, {(4000 if s <= 60 else 1000) + s % 7}, 1, 0, 0\n" for s in range(1, 200)
        )
        user.write(f"ssd_iops.{job}.log", "".join(rows))
    printed = user.type(user.block("docs/importing.md", "> results.csv"))
    assert "3145728000" in (user.folder / "results.csv").read_text()
    assert "2,010" in printed
    assert (user.folder / "ssd.png").read_bytes().startswith(b"\x89PNG")
