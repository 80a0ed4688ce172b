"""The command, the report, the files for game engines, and the starting file."""

import csv
import json
import re
from html import unescape

import pytest

from oddsmith import InputError, init_economy, price

RULE = 'derive.cost = { range = [0, 100], factors = ["x"] }'


def test_json_alone_goes_to_standard_output(shop, command, tmp_path):
    status, out, err = command("--json", shop, "--xlsx", tmp_path / "shop.xlsx")
    assert (status, err) == (0, f"Wrote {tmp_path / 'shop.xlsx'}\n")
    result = json.loads(out)
    assert result["tables"]["upgrades"][1] == {
        "name": "Forge 2",
        "level": 2,
        "build_time": 900,
        "gold": 180,
        "gems": 4,
    }
    assert "Duellist" in result["warnings"][0]


def test_a_bad_file_exits_with_2_and_a_message(economy, command):
    status, out, err = command(economy("name,x\na,1\nb,\n", RULE))
    assert (status, out) == (2, "")
    assert "items.csv, row 3, column 'x': the cell is empty." in err


def test_a_table_given_for_the_economy_file_points_to_init(shop, command):
    assert "oddsmith economy init" in command(shop.with_name("weapons.csv"))[2]


@pytest.mark.parametrize(
    ("option", "target"), [("--export", "."), ("--report", "shop.toml"), ("--xlsx", "weapons.csv")]
)
def test_a_source_is_never_replaced(shop, command, option, target):
    before = {path: path.read_bytes() for path in shop.parent.iterdir()}
    status, _, err = command(shop, option, shop.parent / target)
    assert status == 2
    assert "is a source" in err
    assert {path: path.read_bytes() for path in shop.parent.iterdir()} == before


def test_files_for_game_engines(economy, tmp_path):
    table = 'id,Name,x,Armor Class (AC),2nd\naxe,=1+1,1,0.00001,"a, b"\nAXE,Épée,2,12,\n'
    files = price(economy(table, RULE)).export(tmp_path / "game" / "data")
    assert [path.name for path in files] == ["items.csv", "items.json"]
    assert list(csv.reader(files[0].read_text("utf-8").splitlines())) == [
        ["Name", "id", "Name_2", "x", "Armor_Class_AC", "_2nd", "cost"],
        ["axe", "axe", "'=1+1", "1", "0.00001", "a, b", "0"],
        ["AXE_2", "AXE", "Épée", "2", "12", "", "100"],
    ]
    first = {"id": "axe", "Name": "=1+1", "x": 1, "Armor_Class_AC": 1e-5, "_2nd": "a, b", "cost": 0}
    assert json.loads(files[1].read_text("utf-8"))["items"][0] == first


def test_the_report_has_each_chart_and_its_parts_add_up_to_the_prices(shop, tmp_path):
    prices = price(shop)
    prices.save_report(tmp_path / "shop.html")
    page = (tmp_path / "shop.html").read_text("utf-8")
    specs = [
        unescape(each) for each in re.findall(r"<div class=\"chart\" data-spec='(.*?)'>", page)
    ]
    for title in (
        "damage: before",
        "damage: after",
        "crit: the curve",
        "gems by build_time",
        "cost curve",
    ):
        assert any(title in spec for spec in specs)
    assert "Duellist (6) against Lancer" in page
    [parts] = json.loads(specs[0])["datasets"].values()
    for row in prices.tables["weapons"]:
        total = sum(part["part"] for part in parts if part["item"] == row["name"])
        assert total == pytest.approx(row["cost"], abs=5)


def test_names_stay_text_in_the_page_and_the_terminal(economy):
    table = "name,x.y[0]\n<script>alert(1)</script>,1\n\x1b[2Jb,2\n"
    prices = price(economy(table, RULE.replace('"x"', '"x.y[0]"')))
    page = prices._repr_html_()
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert "\x1b" not in str(prices)


@pytest.mark.parametrize(("name", "count"), [("weapons", 12), ("upgrades", 8), ("mercenaries", 14)])
def test_a_starting_file_prices_every_item(shop, command, name, count):
    assert command("init", shop.with_name(f"{name}.csv"))[0] == 0
    rows = price(shop.with_name(f"{name}.toml")).tables[name]
    assert len({row["price"] for row in rows}) > count / 2
    assert len(rows) == count


def test_a_starting_file_reads_coins_fits_prices_and_sets_aside_what_it_cannot_use(tmp_path):
    (table := tmp_path / "my items.csv").write_text(
        "ID,Item,Damage,Twice,Weight,Cost\n1,a,1,2,3 lb,5 SP\n2,b,2,4,—,1 GP\n"
        "3,c,4,8,1 lb,2 GP\n4,d,5,10,2 lb,25 SP\n",
        encoding="utf-8",
    )
    (tmp_path / "rules").mkdir()
    path = init_economy(table, out=tmp_path / "rules" / "shop.toml")
    result = price(path).to_json()
    assert [row["suggested_price"] for row in result["tables"]["my items"]] == [0.5, 1, 2, 2.5]
    [weight] = result["fits"]["my items"]["Cost"]["weights"]
    assert (weight["column"], weight["weight"]) == ("Damage", pytest.approx(0.5))
    assert "'Weight' needs mending in row 3" in path.read_text("utf-8")
    with pytest.raises(InputError, match="exists already"):
        init_economy(table, out=path)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_extreme_tables_are_drawn(economy, tmp_path):
    rules = f'{RULE}\nderive.odd = {{ column = "level", growth = {{ start = 1, power = -1 }} }}'
    prices = price(economy("name,x,level\na,1e17,-1\nb,1e17,1\n", rules))
    prices.save_report(tmp_path / "report.html")
    prices.save_workbook(tmp_path / "book.xlsx")
    assert "odd runs from -1 (a) to 1 (b)" in (tmp_path / "report.html").read_text("utf-8")


def test_unreal_keeps_every_exported_row(tmp_path):
    names = ["Iron Axe", "IronAxe", "iron, axe", "None", '12" Blade', "???"]
    with (tmp_path / "items.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("name", "x"), *zip(names, range(3, 30, 3))])
    price(init_economy(tmp_path / "items.csv")).export(tmp_path / "out")
    rows = list(csv.DictReader((tmp_path / "out" / "items.csv").read_text().splitlines()))
    assert [row["DisplayName"] for row in rows] == names
    assert all(row["Name"].isalnum() or "_" in row["Name"] for row in rows)
    kept = {row["Name"].lower().translate(dict.fromkeys(b" ,\"'")) for row in rows} - {"none"}
    assert len(kept) == len(names)


def test_one_bargain_is_blamed_and_not_the_fair_items(tmp_path):
    rows = "".join(f"Card{n},{2 * n},{n}\n" for n in range(2, 10))
    (tmp_path / "cards.csv").write_text(f"name,power,cost\n{rows}Titan,20,1\n")
    warnings = " ".join(price(init_economy(tmp_path / "cards.csv")).warnings)
    assert "Titan (1) looks too cheap: it matches or beats 8 dearer" in warnings
    assert "Lower the price" not in warnings
