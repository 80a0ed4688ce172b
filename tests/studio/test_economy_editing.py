"""Edits become the files' new bytes and new prices, and a save never loses anyone's work."""

import asyncio
import io

import openpyxl
import pytest

from oddsmith import InputError, files, price, pull_economy
from oddsmith.studio import kept
from oddsmith.studio.economy import grid_data, jobs, live
from oddsmith.studio.economy.edits import UnsavedEdits
from oddsmith.studio.economy.findings import moves
from oddsmith.studio.economy.live import LiveEconomy
from oddsmith.studio.folder import Folder

TABLE = "name,x,y\na,0,10\nb,5,0\nc,10,5\n"
RULE = 'derive.cost = { range = [0, 100], round = 0.5, factors = ["x", "y"] }'
X = ("tables", "items", "derive", "cost", "factors", 0)
Y = (*X[:-1], 1)


class InThisProcess:
    """Stands in for a worker."""

    async def run(self, function, *args, **options):
        return function(*args)

    def supersede(self):
        pass

    cancel = supersede


class Desk:
    """Does what the page does, one settled step at a time."""

    def __init__(self, path):
        self.path, self.table = path, path.with_name("items.csv")
        self.live = LiveEconomy(Folder(path.parent), path, InThisProcess())
        self.do(self.live.open)

    def do(self, action):
        async def step():
            result = action()
            result = await result if asyncio.iscoroutine(result) else result
            await self.live.settled()
            return result

        return asyncio.run(step())

    @property
    def sheet(self):
        return self.live.saved.sheets["items"]

    def edit(self, method, *arguments):
        self.do(lambda: self.live.change(method(self.live.edits, *arguments)))

    def set(self, path, value):
        self.edit(UnsavedEdits.with_setting, self.live.saved.spec, path, value)

    def type(self, item, header, text):
        row, position = self.sheet.rows_by_label[item], self.sheet.table.positions[header]
        self.edit(UnsavedEdits.with_typed, self.sheet, row, position, text)

    def save(self):
        return self.do(self.live.save)

    def costs(self):
        return {row["name"]: row["cost"] for row in self.live.priced.table("items").rows}

    def workbook(self):
        book = self.path.with_name("book.xlsx")
        book.write_bytes(jobs.workbook(self.do(self.live.present)))
        return book


@pytest.fixture
def desk(tmp_path):
    def write(table=TABLE, rules=RULE, source="items.csv"):
        folder = tmp_path.resolve() / "game"
        folder.mkdir(exist_ok=True)
        if table:
            (folder / source).write_bytes(table if isinstance(table, bytes) else table.encode())
        (folder / "shop.toml").write_text(f'[tables.items]\nsource = "{source}"\n{rules}\n')
        return Desk(folder / "shop.toml")

    return write


def workbook_of(*rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def test_prices_follow_unsaved_edits_and_say_how_they_moved(desk):
    desk = desk()
    assert desk.costs() == {"a": 50, "b": 25, "c": 75}
    desk.set((*X, "weight"), 3.0)
    desk.type("b", "x", "2")
    assert desk.costs() == {"a": 25, "b": 15, "c": 87.5}
    assert desk.table.read_text() == TABLE
    live = desk.live
    [column] = grid_data.worked_out("items", live.priced, live.baseline)["columns"][-1:]
    assert (column["values"], column["before"]) == ([25, 15, 87.5], [50, 25, 75])
    assert list(moves(live.priced.table("items"), live.priced, live.baseline)) == [
        "Against the saved file, cost rose for 1 and fell for 2 of the 3 items. "
        "a moved most, from 50 to 25."
    ]
    desk.set((*X, "weight"), 1.0)
    desk.type("b", "x", "5")
    assert not live.edits


@pytest.mark.parametrize(
    ("encoding", "before", "typed", "after"),
    [
        ("cp1252", 'Étal;;\r\n\r\nname;x;y\r\n"a";1,5; 2\r\né;3;4', "2.5", '"a";2,5; 2'),
        ("utf-16", "name\tx\ty\na\t5%\t2\nb\t9%\t4\n", "20", "a\t20%\t2"),
        ("utf-8-sig", 'name,x,y\na,$3,"2"\nb,$4,4\n', "1,200.5", 'a,"$1,200.5","2"'),
        ("utf-8", "name,x,y\na,1d4,2\nb,3,4\n", "2d6+1", "a,2d6+1,2"),
    ],
)
def test_a_table_keeps_its_form(desk, encoding, before, typed, after):
    desk = desk(before.encode(encoding))
    desk.type("a", "x", typed)
    desk.save()
    [old] = [line for line in before.splitlines() if line.lstrip('"').startswith("a")]
    assert desk.table.read_bytes() == before.replace(old, after).encode(encoding)


def test_a_name_is_never_written_as_a_formula(desk):
    desk = desk()
    desk.type("a", "name", "=1+1")
    desk.save()
    assert "\n'=1+1,0,10\n" in desk.table.read_text()
    assert desk.costs()["=1+1"] == 50


def test_items_are_added_and_removed_and_the_others_keep_their_saved_prices(desk):
    desk = desk()
    desk.edit(UnsavedEdits.with_copy, desk.sheet, 1)
    desk.edit(UnsavedEdits.without_row, desk.sheet, 1)
    desk.edit(UnsavedEdits.with_copy, desk.sheet, 2)
    desk.edit(UnsavedEdits.with_typed, desk.sheet, -2, 1, "20")
    shown = grid_data.worked_out("items", desk.live.priced, desk.live.baseline)
    assert shown["rows"] == [-1, 2, -2, 3]
    assert shown["columns"][-1]["before"] == [None, 25, None, 75]
    desk.save()
    assert desk.table.read_text() == "name,x,y\na 2,0,10\nb,5,0\nb 2,20,0\nc,10,5\n"


def test_a_bad_cell_leaves_stale_prices_and_no_save_until_it_is_mended(desk):
    desk = desk()
    desk.type("b", "x", "lots")
    assert "items.csv, row 3, column 'x': 'lots' is not a number" in desk.live.problem
    assert desk.live.bad_cells == {desk.sheet.id: {(2, 1): "is not a number"}}
    assert (desk.live.is_current, desk.costs()["b"]) == (False, 25)
    for action in (desk.save, desk.workbook):
        with pytest.raises(InputError, match="message"):
            action()
    assert desk.table.read_text() == TABLE
    desk.type("b", "x", "10")
    assert (desk.live.is_current, desk.live.problem, desk.costs()["b"]) == (True, "", 50)


def test_a_file_that_was_saved_with_bad_cells_can_be_mended_in_steps(desk):
    desk = desk("name,x,y\na,0,?\nb,5,?\nc,10,5\n")
    desk.type("a", "y", "10")
    desk.save()
    desk.type("b", "y", "0")
    assert desk.costs() == {"a": 50, "b": 25, "c": 75}
    with pytest.raises(InputError, match="Save first"):
        desk.workbook()


def test_an_edit_that_would_change_how_another_cell_is_read_is_refused(desk):
    desk = desk('name,x,y\na,"1,500",1\nb,200,2\nc,300,3\n')
    desk.type("b", "x", "2,5 ")
    assert desk.live.edits.of(desk.sheet).cells == {(2, 1): "2.5"}
    desk.type("b", "x", "1 234,5")
    assert "'1,500' would be read as 1.5, not 1500" in desk.live.problem


def test_a_save_elsewhere_is_followed_and_so_is_its_mending(desk):
    desk = desk()
    desk.table.write_text(TABLE.replace("b,5,0", "b,10,0"))
    desk.do(desk.live.look_at_disk)
    assert desk.costs()["b"] == 50
    good = desk.path.read_text()
    desk.path.write_text(good + "[oops")
    desk.do(desk.live.look_at_disk)
    assert "not valid TOML" in desk.live.problem
    assert not desk.live.is_current
    desk.path.write_text(good.replace("100", "1000"))
    desk.do(desk.live.look_at_disk)
    assert (desk.live.problem, desk.costs()["b"]) == ("", 500)


def test_on_a_conflict_nothing_is_written_and_both_sides_can_be_kept(desk):
    desk = desk()
    rules = desk.path.read_text()
    desk.set((*X, "weight"), 3.0)
    desk.type("b", "x", "2")
    desk.type("c", "y", "6")
    theirs = "name,y,x\nnew,1,1\nc,7,10\nb,0,5\na,10,0\n"
    desk.table.write_text(theirs)
    with pytest.raises(InputError, match=r"items\.csv has changed on disk"):
        desk.save()
    assert (desk.path.read_text(), desk.table.read_text()) == (rules, theirs)
    assert desk.live.conflicts == [desk.table]
    assert desk.live.save_copies()[-1].read_text() == "name,x,y\na,0,10\nb,2,0\nc,10,6\n"
    desk.path.write_text(rules.replace('"x", "y"', '"y", "x"'))
    assert desk.do(desk.live.reload) == ["y of c"]
    desk.save()
    assert desk.table.read_text() == "name,y,x\nnew,1,1\nc,6,10\nb,0,2\na,10,0\n"
    assert price(desk.path).tables["items"][2]["cost"] == 15


def test_an_edit_with_no_place_left_is_kept_until_it_is_discarded(desk):
    desk = desk()
    desk.type("b", "x", "2")
    desk.table.write_text(TABLE.replace("b,5,0\n", ""))
    desk.do(desk.live.look_at_disk)
    with pytest.raises(InputError, match="your edits of x of b"):
        desk.do(desk.live.reload)
    assert desk.costs()["b"] == 10
    desk.do(lambda: desk.live.change(UnsavedEdits()))
    assert (desk.live.conflicts, list(desk.costs())) == ([], ["a", "c"])


def test_a_save_that_fails_half_way_is_undone(desk, monkeypatch):
    desk = desk()
    rules = desk.path.read_text()
    desk.set((*X, "weight"), 3.0)
    desk.type("b", "x", "2")

    def write_all_but_tables(path, content):
        if path.suffix == ".csv":
            raise InputError("The file is open in another program.")
        files.write_atomically(path, content)

    monkeypatch.setattr("oddsmith.studio.folder.write_atomically", write_all_but_tables)
    with pytest.raises(InputError, match="another program"):
        desk.save()
    assert (desk.path.read_text(), len(desk.live.edits)) == (rules, 2)


@pytest.mark.parametrize(
    ("source", "rules"),
    [
        ("../outside.csv", RULE),
        ("link.csv", RULE),
        ("items.csv", 'derive.win.model = "../outside.py"'),
        ("items.csv", 'derive.win.model = "link.py:fight"'),
    ],
)
def test_no_path_leads_out_of_the_folder(desk, tmp_path, source, rules):
    folder = desk().path.parent
    (tmp_path / "outside.csv").write_text(TABLE)
    (tmp_path / "outside.py").write_text("def fight(x):\n    return x\n")
    for suffix in (".csv", ".py"):
        (folder / f"link{suffix}").symlink_to(tmp_path / f"outside{suffix}")
    live = desk(None, rules, source).live
    assert "is outside the studio's folder" in live.problem
    assert live.saved is live.priced is None


def test_a_workbook_source_is_written_back_unless_it_has_formulas(desk):
    rows = [("name", "x", "y"), ("a", 0, 10), ("b", 0.5, 0), ("c", 1, 5)]
    plain = desk(workbook_of(*rows), source="items.xlsx")
    plain.type("b", "x", "20%")
    plain.edit(UnsavedEdits.with_copy, plain.sheet, 1)
    assert plain.live.priced.rows["items"] == [1, 2, 3, -1]
    [path] = plain.save()
    rows[2:] = [("b", 0.2, 0), rows[3], ("a 2", 0, 10)]
    assert list(openpyxl.load_workbook(path).active.values) == rows
    locked = desk(workbook_of(*rows, ("Total", "=SUM(B2:B5)", 0)), source="items.xlsx")
    with pytest.raises(InputError, match=r"items\.xlsx has formulas"):
        locked.type("b", "x", "1")


def test_only_changed_items_are_simulated_again_until_the_model_changes(desk, monkeypatch):
    from oddsmith.analyses.run import api

    model, runs, simulate = desk().path.with_name("fight.py"), [], api.simulate

    def counted(model, params, **options):
        runs.append(params)
        return simulate(model, params, **options, engine="python")

    monkeypatch.setattr(api, "simulate", counted)
    model.write_text("def fight(x: int):\n    return 2 * x\n")
    desk = desk(rules='derive.cost = { model = "fight.py", trials = 2 }')
    desk.type("b", "x", "7")
    desk.type("b", "y", "7")
    assert (desk.costs(), len(runs)) == ({"a": 0, "b": 14, "c": 20}, 4)
    model.write_text("def fight(x: int):\n    return 30 * x\n")
    desk.do(desk.live.look_at_disk)
    assert desk.costs() == {"a": 0, "b": 210, "c": 300}


def test_pull_offers_the_unsaved_edits_of_a_downloaded_workbook(desk):
    desk = desk()
    desk.set((*X, "weight"), 3.0)
    desk.type("b", "x", "2")
    desk.edit(UnsavedEdits.with_copy, desk.sheet, 3)
    book = desk.workbook()
    with pytest.raises(InputError, match="has edits that are not in the source files"):
        price(desk.path).save_workbook(book)
    pull_economy(desk.path, book).apply()
    assert [row["cost"] for row in price(desk.path).tables["items"]] == [25, 15, 87.5, 87.5]


def test_pull_takes_later_edits_without_a_conflict_once_the_unsaved_ones_are_saved(desk):
    desk = desk()
    desk.set((*X, "weight"), 3.0)
    desk.type("b", "x", "2")
    book = desk.workbook()
    desk.set((*X, "weight"), 4.0)
    desk.save()
    edited = openpyxl.load_workbook(book)
    edited["items"]["B3"] = 8
    edited.save(book)
    pull = pull_economy(desk.path, book)
    assert (pull.changes, pull.left) == (["items.csv, row 3, x of b: 2 → 8"], [])


def test_pull_names_an_unsaved_curve_that_it_cannot_bring_back(desk):
    desk = desk()
    desk.set((*Y, "curve"), {"points": [[0.0, 0.0], [0.5, 0.9], [1.0, 1.0]]})
    book = desk.workbook()
    [left] = pull_economy(desk.path, book).left
    assert "factors.y is linear with no curve here, but linear with a curve of 3 points" in left
    desk.save()
    assert pull_economy(desk.path, book).left == []


def test_unsaved_edits_outlast_their_page_and_overwrite_nothing(desk):
    first = desk()
    first.type("b", "x", "2")
    second = Desk(first.path)
    assert second.costs() == first.costs() != {"a": 50, "b": 25, "c": 75}
    second.type("c", "y", "7")
    second.save()
    assert first.save() == []
    assert first.table.read_text() == "name,x,y\na,0,10\nb,2,0\nc,10,7\n"
    assert not Desk(first.path).live.edits


def test_two_pages_share_their_edits_and_a_restart_keeps_them(desk):
    one = desk()
    other = Desk(one.path)
    one.type("b", "x", "2")
    other.type("c", "y", "6")
    kept._latest.clear()
    live._pages.clear()
    Desk(one.path).save()
    assert one.table.read_text() == "name,x,y\na,0,10\nb,2,0\nc,10,6\n"


def test_a_conflict_can_be_saved_as_copies_or_reverted_and_undone(desk):
    desk = desk()
    desk.type("b", "x", "2")
    desk.table.write_text(TABLE.replace("b,5", "b,9"))
    desk.do(desk.live.look_at_disk)
    assert price(desk.live.save_copies()[0]).tables["items"][1]["x"] == 2
    desk.do(lambda: desk.live.change(UnsavedEdits()))
    assert desk.costs()["b"] == 45
    desk.do(desk.live.undo)
    assert (desk.costs()["b"], desk.live.conflicts) == (10, [desk.table])


def test_a_removed_factor_is_an_edit_like_any_other(desk):
    desk = desk()
    rules = desk.path.read_text()
    desk.do(lambda: desk.live.restructure({X[:-1]: ["x"]}))
    assert (desk.costs()["b"], desk.path.read_text()) == (50, rules)
    desk.do(lambda: desk.live.change(UnsavedEdits()))
    assert desk.costs()["b"] == 25
    desk.do(desk.live.undo)
    desk.save()
    assert price(desk.path).tables["items"][1]["cost"] == 50
