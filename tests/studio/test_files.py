"""Unsaved drafts, safe saves, the folder's listing and copies of the examples."""

import pytest
from typer.testing import CliRunner

from oddsmith import ModelError, simulate, sweep
from oddsmith.catalogue.gallery import all_examples
from oddsmith.cli.main import command_line
from oddsmith.engines.sample import worker
from oddsmith.errors import InputError
from oddsmith.files import drafts
from oddsmith.studio.folder import ChangedOnDisk, Document, Folder
from oddsmith.studio.listing import list_folder
from oddsmith.studio.start import own_copy


def game(result):
    return f"def game(size=1):\n    return {result}\n".encode()


@pytest.fixture
def file(tmp_path):
    (tmp_path / "game.py").write_bytes(game("size + 1"))
    return tmp_path / "game.py"


def test_a_draft_is_compiled_in_place_of_the_file_and_then_forgotten(file):
    assert simulate(file, trials=1, engine="native")["value"].mean == 2
    with drafts({file: game("size + 5")}):
        assert simulate(file, trials=1, engine="native")["value"].mean == 6
    with drafts({file: game("size // 0")}), pytest.raises(ModelError, match="2: return size // 0"):
        simulate(file, trials=1)
    assert simulate(file, trials=1, engine="native")["value"].mean == 2


def test_a_draft_reaches_a_process_that_loads_the_file_again(file, monkeypatch):
    monkeypatch.setattr(worker, "START_METHOD", "spawn")
    with drafts({file: game("size + 5")}):
        assert simulate(file, trials=1, engine="python", threads=1)["value"].mean == 6


def test_a_sweep_of_a_draft_reuses_only_the_drafts_own_points(file):
    def means():
        found = sweep(file, size=[1, 2], trials=2, engine="python", threads=1)
        return [row.metrics["value"].mean for row in found.rows], found.reused

    assert means() == ([2, 3], 0)
    with drafts({file: game("size + 5")}):
        assert means() == ([6, 7], 0)
    file.write_bytes(game("size + 5"))
    assert means() == ([6, 7], 2)


def test_a_save_never_overwrites_a_file_that_changed_meanwhile(file):
    document = Document(file)
    document.save(b"first")
    file.write_bytes(b"their")
    with pytest.raises(ChangedOnDisk):
        document.save(b"second")
    copies = [document.save_copy(b"second"), document.save_copy(b"third")]
    assert [each.read_bytes() for each in (file, *copies)] == [b"their", b"second", b"third"]
    assert sorted(each.name for each in file.parent.iterdir()) == [
        "game.py",
        "game_2.py",
        "game_3.py",
    ]


def test_a_save_does_not_follow_a_link_that_took_the_files_place(file, tmp_path_factory):
    document, elsewhere = Document(file), tmp_path_factory.mktemp("elsewhere") / "game.py"
    file.rename(elsewhere)
    file.symlink_to(elsewhere)
    with pytest.raises(ChangedOnDisk):
        document.save(b"mine")
    assert elsewhere.read_bytes() == game("size + 1")


def test_the_listing_finds_models_and_economies_and_runs_nothing(tmp_path):
    contents = {
        "duel.py": '"""Who wins?\n\nRules."""\nopen("ran", "w")\ndef duel():\n    return 1',
        "broken.py": "def duel(:",
        "bots.py": "def bold(decision):\n    return decision.options[0]",
        "helper.py": "import random\ndef d6():\n    return random.randint(1, 6)",
        "items/magic_axes.csv": "",
        "items/shop.csv": "",
        "constants.py": "from helper import d6\nLIFE = 20",
        "pyproject.toml": "[project]",
        "items/shop.toml": "# What does it cost?\n[tables.axes]\nsource = 'axes.csv'",
        "items/axes.csv": "",
        "items/bows.CSV": "",
        ".hidden/duel.py": "def duel():\n    return 1",
        "env/pyvenv.cfg": "",
        "env/lib.py": "def duel():\n    return 1",
    }
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text.replace('"ran"', repr(str(tmp_path / "ran"))))
    folder = Folder(tmp_path)
    found, tables, others, is_whole = list_folder(folder)
    assert {folder.name_of(path): question for path, question in found} == {
        "broken.py": "",
        "duel.py": "Who wins?",
        "items/shop.toml": "What does it cost?",
    }
    assert [path.name for path in tables] == ["bows.CSV", "magic_axes.csv", "shop.csv"]
    assert {path.name: reason for path, reason in others.items()} == {
        "axes.csv": "priced by shop.toml",
        "bots.py": "has no model",
        "constants.py": "has no model",
        "helper.py": "imported by constants.py",
        "pyproject.toml": "has no [tables]",
    }
    assert is_whole
    assert not (tmp_path / "ran").exists()


def test_every_example_has_a_question_and_is_copied_with_what_it_needs(tmp_path):
    listed = CliRunner().invoke(command_line(), ["new"]).output
    for name, example in all_examples().items():
        assert "?" in example.question
        assert f"{name} " in listed
    for name, files in {
        "Risk.py": {"risk.py"},
        "arena": {"arena.toml", "duel.py", "weapons.csv"},
        "shop": {"shop.toml", "weapons.csv", "upgrades.csv", "mercenaries.csv"},
        "deck-size-study": {"deck_size_study.py", "deck_size.py"},
    }.items():
        assert (
            CliRunner().invoke(command_line(), ["new", name, str(tmp_path / name)]).exit_code == 0
        )
        assert {each.name for each in (tmp_path / name).iterdir()} == files
    assert "Did you mean 'perudo'?" in str(
        CliRunner().invoke(command_line(), ["new", "perduo"]).exception
    )


def test_a_copy_of_an_example_overwrites_nothing(tmp_path):
    shop, folder = all_examples()["shop"], Folder(tmp_path)
    (tmp_path / "weapons.csv").write_text("mine")
    with pytest.raises(InputError, match=r"weapons\.csv exists already"):
        shop.copy_to(tmp_path)
    assert [each.name for each in tmp_path.iterdir()] == ["weapons.csv"]

    copy = own_copy(folder, shop)
    assert copy == folder.root / "shop" / "shop.toml"
    copy.write_text(edited := copy.read_text().replace("5000", "9000"))
    assert own_copy(folder, shop).read_text() == edited
    assert (tmp_path / "weapons.csv").read_text() == "mine"


@pytest.mark.parametrize("name", ["../out", "a/b", "..\\out", ".hidden", "", "taken", "x" * 300])
def test_a_new_name_stays_in_the_folder_and_overwrites_nothing(tmp_path, name):
    (tmp_path / "taken.py").write_text("")
    (tmp_path / "mine.py").write_text("")
    with pytest.raises(InputError, match="Give"):
        Folder(tmp_path).rename(tmp_path / "mine.py", name)
    assert (tmp_path / "mine.py").exists()
