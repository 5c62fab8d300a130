import csv
import io
import json
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from pocketcap.cli import job
from pocketcap.errors import PocketcapError


def names(output):
    return [line.split("\t")[0] for line in output.splitlines()]


def test_one_file_gives_the_bare_caption_with_any_remark_apart(run):
    assert run("p/a.png") == (0, "ৰং 10\n", "")
    assert run("p/white.png") == (0, "ৰং 255\n", "Not sure.\n")
    assert run("p/black.png") == (0, "", "Too dark.\n")
    assert run("p/black.png", always=True) == (0, "ৰং 0\n", "")
    assert run("gone.png") == (1, "", "gone.png: no such file\n")


def test_unreadable_photo_costs_one_row(run):
    code, out, err = run("p")
    assert code == 1
    assert out == "p/a.png\tৰং 10\np/black.png\t\np/broken.jpg\t\np/sub/c.png\tৰং 30\np/white.png\tৰং 255\n"
    assert err.splitlines() == [
        "p/black.png: Too dark.",
        "p/broken.jpg: the file is empty",
        "p/white.png: Not sure.",
        "1 of 5 photos could not be read.",
    ]


def test_formats_agree(run):
    rows = [json.loads(line) for line in run("p", kind="jsonl")[1].splitlines()]
    assert [row["status"] for row in rows] == ["ok", "refused", "error", "ok", "unsure"]
    expected = [(row["image"], row["caption"] or "") for row in rows]
    table = csv.DictReader(io.StringIO(run("p", kind="csv")[1]))
    assert [(row["image"], row["caption"]) for row in table] == expected
    assert [(row["file_name"], row["caption"]) for row in json.loads(run("p", kind="coco")[1])] == expected


def test_folder_of_one_photo_still_gives_its_name(run):
    assert names(run("p/sub")[1]) == names(run("p/sub/*")[1]) == ["p/sub/c.png"]


def test_wildcards_are_expanded_and_each_photo_comes_once(run, photo):
    photo("trip [1]/x.png", 5)
    code, out, _ = run("trip [1]/*.png", "p/?.png", "./p/a.png", "*.gif")
    assert (code, names(out)) == (1, ["trip [1]/x.png", "p/a.png", "*.gif"])


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_zip_is_captioned_even_where_a_name_repeats(run):
    with zipfile.ZipFile("z.zip", "w") as archive:
        archive.write("p/a.png", "x.png")
        archive.write("p/sub/c.png", "x.png")
    assert run("z.zip")[1] == "z.zip/x.png\tৰং 10\nz.zip/x.png (2)\tৰং 30\n"


def test_path_without_photos_stops_the_call_only_when_alone(run):
    Path("empty").mkdir()
    Path("cut.zip").write_bytes(b"PK\3\4")
    for path, cause in {"empty": "holds no photos", "cut.zip": "whole zip", "": "is empty"}.items():
        with pytest.raises(PocketcapError, match=cause):
            run(path)
    code, out, _ = run("empty", "cut.zip", "x" * 999, "p/a.png")
    assert (code, names(out)) == (1, ["empty", "cut.zip", "x" * 999, "p/a.png"])


def test_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("p/a.png").read_bytes())))
    assert run("-") == (0, "ৰং 10\n", "")
    assert run("-") == (1, "", "-: the file is empty\n")


def test_long_job_reports_progress_now_and_then(monkeypatch, capsys):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(job, "time", clock)
    pace = job.Pace(603)
    for photo in range(10):
        clock.now = 100 + photo  # a slow start, and then one a second
        pace.advance()
    assert (
        capsys.readouterr().err == "4 of 603 photos, about 10 min left\n7 of 603 photos, about 10 min left\n"
    )
