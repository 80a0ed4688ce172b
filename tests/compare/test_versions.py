"""Each version has its own helpers and tables, whether from a folder, from git or from a draft."""

import json
import sys
from pathlib import Path

import pytest
from compare.repositories import commit, git
from manual.reader import run_command
from scripts import write_model

from oddsmith import InputError, ModelError, compare
from oddsmith.examples import risk
from oddsmith.files import drafts

pytestmark = pytest.mark.usefixtures("quick_builds")

GAME = """
    import random
    from oddsmith import table
    from raid_rules import SIDES

    [AXE] = table("../data/weapons.csv")
    with open("armour.txt") as file:
        ARMOUR = int(file.read())

    def swing(swings=1):
        roll = random.randint(1, 6)
        return {"roll": roll, "sides": SIDES, "bonus": AXE.bonus, "armour": ARMOUR}
"""


def write_game(root, sides, bonus, armour):
    for name in ("rules", "data"):
        (root / name).mkdir(parents=True, exist_ok=True)
    (root / "rules/raid_rules.py").write_text(f"SIDES = {sides}\n")
    (root / "data/weapons.csv").write_text(f"name,bonus\nAxe,{bonus}\n")
    (root / "armour.txt").write_text(str(armour))
    return write_model(root / "rules", GAME)


def gaps(result):
    return {each["metric"]: each["gap"] for each in result.changes}


@pytest.fixture
def game(tmp_path, monkeypatch):
    """Committed once, and then edited."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    write_game(tmp_path, 6, 1, 2)
    commit(tmp_path)
    return write_game(tmp_path, 8, 4, 7).relative_to(tmp_path)


@pytest.mark.parametrize("engine", ["native", "python"])
def test_a_revision_comes_with_its_helpers_tables_and_data(game, engine):
    before, search = git(".", "status", "--short"), list(sys.path)
    result = compare(game, against="HEAD", trials=100, engine=engine)
    assert gaps(result) == {"roll": 0, "sides": 2, "bonus": 3, "armour": 5}
    assert result.to_json()["old"]["commit"] == git(".", "rev-parse", "HEAD").strip()
    assert git(".", "status", "--short") == before
    assert game.exists() and set(sys.path) <= set(search)


def test_a_helper_that_a_notebook_has_imported_does_not_serve_both(game, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "rules")
    mine = __import__("raid_rules")
    try:
        options = {"trials": 100, "engine": "python"}
        assert gaps(compare(game, against=":/Save the", **options))["sides"] == 2
        assert gaps(compare(write_game(tmp_path / "old", 4, 4, 7), game, **options))["sides"] == 4
        assert sys.modules["raid_rules"] is mine
    finally:
        sys.modules.pop("raid_rules", None)


def test_a_file_that_git_cannot_supply_is_named(game, tmp_path):
    write_model(game.parent, GAME.replace("armour.txt", (tmp_path / "armour.txt").as_posix()))
    commit(tmp_path)
    notes = compare(game, against="HEAD", trials=100, engine="python").notes
    assert [each.kind for each in notes if "armour.txt" in each] == ["stray_file"]


def test_unsaved_rules_and_tables_belong_to_the_new_version(game):
    rules = game.read_bytes().replace(b": roll", b": roll + 1")
    with drafts({game: rules, Path("data/weapons.csv"): b"name,bonus\nAxe,9\n"}):
        result = compare(game, game, trials=100)
    assert gaps(result) == pytest.approx({"roll": 1, "sides": 0, "bonus": 5, "armour": 0})
    assert "as saved to" in repr(result)


@pytest.mark.parametrize("revision", ["v9", "--output=out.txt", "--help", "HEAD:rules", "HEAD x"])
def test_a_revision_is_only_ever_a_name(game, revision):
    with pytest.raises(InputError, match="git knows no revision"):
        compare(game, against=revision)
    assert not Path("out.txt").exists()


def test_what_git_lacks_is_said(game, tmp_path_factory):
    with pytest.raises(InputError, match=r"HEAD has no rules/fresh\.py"):
        compare(write_model(game.parent, GAME, "fresh.py"), against="HEAD")
    with pytest.raises(InputError, match="not in a git repository"):
        compare(write_model(tmp_path_factory.mktemp("loose"), GAME), against="HEAD")
    with pytest.raises(InputError, match="Say what to compare it with"):
        compare(game)
    with pytest.raises(InputError, match="not both"):
        compare(game, game, against="HEAD")


def test_what_only_one_version_has_is_listed(tmp_path):
    old = write_model(tmp_path, "def f(a=1, c=1): return {'x': a, 'gone': 1}", "old.py")
    new = write_model(tmp_path, "def f(a=2, b=0): return {'x': a + b, 'come': 1}", "new.py")
    result = compare(old, new, b=10, trials=20, engine="python")
    assert gaps(result) == {"x": 11}
    assert result.to_json()["old"]["only"] == {"metrics": ["gone"], "params": ["c"]}
    assert "a went from 1 to 2" in repr(result) and "new version has the metric come" in repr(
        result
    )
    with pytest.raises(InputError, match="no parameter 'd'"):
        compare(old, new, d=1, engine="python")
    broken = write_model(tmp_path, "def f(): return 1 // 0", "broken.py")
    with pytest.raises(ModelError, match=r"In the old version \(.*broken\.py\).*ZeroDivision"):
        compare(broken, new, engine="python")


@pytest.mark.slow
def test_the_command_finds_risks_ties_going_to_the_attacker(tmp_path):
    source = Path(risk.__file__).read_text().replace("attack > defence", "attack >= defence")
    words = ["oddsmith", "compare", risk.__file__, str(write_model(tmp_path, source))]
    words += ["attackers=1", "defenders=1", "--json"]
    status, printed = run_command(
        [*words, "--trials", "10000", "--report", str(tmp_path / "r.html")]
    )
    [win] = [it for it in json.loads(printed.splitlines()[0])["changes"] if it["metric"] == "win"]
    assert status == 0 and win["clear"] and win["ci95"][0] < 1 / 6 < win["ci95"][1]
    assert win["saving"] == pytest.approx(2 * 15 * 21 / (6 * 30), rel=0.45)
    assert "times fewer trials" in (tmp_path / "r.html").read_text()


def test_another_table_is_a_version(game):
    Path("patch.csv").write_text(Path("data/weapons.csv").read_text().replace("4", "9"))
    assert gaps(compare(game, "patch.csv", trials=100))["bonus"] == 5
    Path("other.csv").write_text("name,weight\nAxe,1\n")
    with pytest.raises(InputError, match="reads no table with the headers"):
        compare(game, "other.csv")
    with pytest.raises(InputError, match="Did you mean 60%"):
        compare(game, "patch.csv", trials=100, define={"big": "True"}, require="big<=60")
