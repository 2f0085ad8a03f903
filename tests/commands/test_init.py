"""What `drivelab init` and `drivelab run --help` give a newcomer."""

import re

from drivelab.commands import main as cli


def test_no_link_is_dead(tmp_path):
    assert cli.main(["init", str(tmp_path)]) == 0
    links = [
        (page, target)
        for page in tmp_path.rglob("*.md")
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    ]
    assert len(links) > 20
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []


def test_help_is_ours(capsys):
    assert cli.main(["run", "--help"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 25
    assert any("compare=" in line for line in lines)
