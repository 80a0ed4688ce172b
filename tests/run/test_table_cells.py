import pytest
from scripts import write_model

from oddsmith import InputError, replay, simulate

pytestmark = pytest.mark.usefixtures("quick_builds")

WHILE_LOADING = "CARDS = table('cards.csv')\ndef model(): return CARDS[0].damage"
IN_THE_TRIAL = "def model(): return table('cards.csv')[0].damage"


@pytest.fixture(params=[WHILE_LOADING, IN_THE_TRIAL], ids=["while loading", "in the trial"])
def model(request, tmp_path):
    (tmp_path / "cards.csv").write_text("name,damage\nStrike,6\nBash,8\n")
    return write_model(tmp_path, f"from oddsmith import table\n{request.param}")


@pytest.mark.parametrize("engine", ["python", "auto"])
def test_a_cell_is_overridden_like_a_parameter(model, engine):
    changed = simulate(model, {"cards.Strike.damage": 3}, trials=5, engine=engine, threads=1)
    assert changed["value"].mean == 3
    assert "cards.Strike.damage=3" in repr(changed)
    assert simulate(model, trials=5, engine=engine, threads=1)["value"].mean == 6
    assert replay(model, 0, {"cards.Strike.damage": 4}).result == "4"


@pytest.mark.parametrize("engine", ["python", "auto"])
@pytest.mark.parametrize(
    ("cell", "meant"), [("card.Strike.damage", "cards"), ("cards.Strik.damage", "Strike")]
)
def test_a_misspelt_cell_is_never_ignored(model, engine, cell, meant):
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        simulate(model, {cell: 3}, trials=5, engine=engine, threads=1)
