"""Real output, marked up as people paste it, gives the same figures or a refusal."""

import html
import re

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from drivelab.importing.recognise import read_any
from drivelab.system.errors import DrivelabError

PREFIXES = [
    "> ",
    ">> ",
    "> > ",
    "# ",
    "#",
    "// ",
    "; ",
    "| ",
    "+",
    "* ",
    '"',
    "&gt; ",
    "\xa0\xa0",
    "{n:>6}\t",
    "{n}: ",
    "[10:{n:02}:07] ",
    "[{n:>5}.123456] ",
    "2025-01-01T10:00:{n:02}.1234567Z ",
    "Jan {n:>2} 10:00:00 box fio[{n}]: ",
    "bench_1  | ",
    "\x1b[36mnode{n}\x1b[0m: ",
]
EMPHASES = [
    ("**", "**"),
    ("*", "*"),
    ("***", "***"),
    ("__", "__"),
    ("_", "_"),
    ("`", "`"),
    ("<b>", "</b>"),
    ("[color=#f00]", "[/color]"),
    ("\x1b[1;31m", "\x1b[0m"),
    ("^[[32m", "^[[m"),
]
UNKNOWN_MARKS = [("~~", "~~"), ("==", "=="), ("«", "»"), ("", " <-- look")]


@pytest.fixture(scope="module")
def outputs(made):
    def after_json(name):
        text = (made / f"{name}.out").read_text()
        return text[text.rindex("}") + 1 :]

    terse, json = (made / "terse3.out").read_text().split("{", 1)
    announced = "job: (g=0): rw=rw, bs=(R) 4096B-4096B, (W) 4096B-4096B, ioengine=null, iodepth=1\n"
    terse2 = re.search("^2;.*\n", (made / "terse2.out").read_text(), re.MULTILINE)[0]
    return {
        "human": announced + after_json("normal"),
        "synced": after_json("synced"),
        "json": "{" + json[: json.rindex("}") + 1] + "\n",
        "terse": re.search("^3;.*\n", terse + json, re.MULTILINE)[0],
        "terse2": terse2,
    }


def write_pasted(folder, text):
    (folder / "pasted").write_text(text)
    return folder / "pasted"


@pytest.fixture(scope="module")
def jobs_in(made):
    return lambda text: read_any(write_pasted(made, text)).jobs


def prefixed(text, prefix):
    lines = enumerate(text.splitlines(), 1)
    return "".join(f"{prefix.format(n=n)}{line}".rstrip() + "\n" for n, line in lines)


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.slow
def test_a_prefix_on_every_line_changes_nothing(outputs, jobs_in, prefix):
    for text in outputs.values():
        assert jobs_in(f"My results:\n\n{prefixed(text, prefix)}\nThanks") == jobs_in(text)


@pytest.mark.parametrize(("before", "after"), EMPHASES)
@pytest.mark.parametrize(
    "part",
    [r"write: IOPS=\d+", r"write(?=:)", r"(?<=IOPS=)\d+", r"(?<=avg=)[\d.]+", r"99\.00th=.*?\]"],
)
def test_emphasis_changes_nothing(outputs, jobs_in, before, after, part):
    text = outputs["synced"]
    marked = re.sub(part, lambda match: before + match[0] + after, text)
    assert marked != text
    assert jobs_in(marked) == jobs_in(prefixed(marked, "> ")) == jobs_in(text)


def test_escaped_and_listed_lines(outputs, jobs_in):
    text = outputs["human"]
    listed = "".join(f'    "{line}",\n' for line in text.splitlines())
    for pasted in (re.sub(r"[][|_]", r"\\\g<0>", text), html.escape(text), listed):
        assert jobs_in(pasted) == jobs_in(text)
    text = outputs["json"]
    for pasted in (
        html.escape(text),
        text.replace(" ", "\xa0"),
        re.sub('"(.*?)"', r"“\1”", text),
    ):
        assert jobs_in(pasted) == jobs_in(text)


def test_a_jobs_name_is_not_markup(outputs, jobs_in):
    name = "**a** <b> &amp; _c_ 👩\u200d💻"
    assert jobs_in(outputs["json"].replace(': "job"', f': "{name}"'))[0].name == name
    assert jobs_in(outputs["human"].replace("job:", "rand_4k*8_q1:"))[0].name == "rand_4k*8_q1"


@pytest.mark.parametrize("name", ["4K Random Read", "x-write", "# 1 [Read]"])
def test_the_start_of_a_name_is_no_prefix(outputs, jobs_in, name):
    for text in (outputs["human"], outputs["terse"], outputs["terse2"]):
        assert jobs_in(re.sub(r"\bjob(?=[:;])", name, text))[0].name == name


def assert_no_other_figures(found, true):
    """A figure may be lost, but none may differ."""
    if isinstance(found, dict):
        for key, value in found.items():
            assert_no_other_figures(value, true[key])
    elif hasattr(found, "__dict__"):
        assert_no_other_figures(vars(found), vars(true))
    elif found is not None:
        assert found == pytest.approx(true, rel=0.002)  # JSON also gives a speed in whole KiB/s


@settings(max_examples=250, derandomize=True, phases=[Phase.generate])
@given(
    name=st.sampled_from(["human", "human", "synced", "synced", "json", "terse"]),
    prefix=st.sampled_from(["", *PREFIXES]),
    marks=st.lists(
        st.tuples(
            st.integers(0, 9999), st.integers(0, 6), st.sampled_from(EMPHASES + UNKNOWN_MARKS)
        ),
        max_size=4,
    ),
)
@pytest.mark.slow
def test_marked_up_output_never_gives_other_figures(made, outputs, jobs_in, name, prefix, marks):
    pieces = re.findall(r"[\w.]+|.|\n", outputs[name])
    words = [place for place, piece in enumerate(pieces) if piece[0].isalnum()]
    for start, length, (before, after) in marks:
        chosen = words[start % len(words) :][: length + 1]
        pieces[chosen[0]] = before + pieces[chosen[0]]
        pieces[chosen[-1]] += after
    try:
        found = read_any(write_pasted(made, prefixed("".join(pieces), prefix)))
    except DrivelabError:
        assert marks
        return
    true = jobs_in(outputs[name])
    assert len(found.jobs) == len(true) or "is left out" in " ".join(found.warnings)
    for job in found.jobs:
        assert_no_other_figures(job.directions, true[job.position].directions)


@pytest.mark.parametrize("lost", [r" +write: IOPS.*\n", r" +read: IOPS.*\n", r".*clat perc.*\n"])
def test_figures_that_have_lost_their_heading_are_refused(outputs, jobs_in, lost):
    with pytest.raises(DrivelabError, match=r"line \d+: .* cannot be given to a job and direction"):
        jobs_in(re.sub(lost, "", outputs["human"]))


def test_a_second_job_without_its_heading_is_not_given_to_the_first(outputs, jobs_in):
    start, _, rest = outputs["synced"].rpartition("job: (groupid")
    assert jobs_in(start + rest) == jobs_in(outputs["synced"])[:1]
    with pytest.raises(DrivelabError, match="without the line that begins its report"):
        jobs_in(rest.partition("Run status")[0])


def test_a_direction_that_was_cut_out_is_noticed(outputs, write):
    text = re.sub(r"(?s) +write: IOPS.*?(?=  cpu)", "", outputs["human"])
    assert "issued writes, but has no line for them" in read_any(write("a", text)).warnings[0]
