"""When does each kind of player reach each level of an RPG, and where do they stall?

A player fights for a while on most days. Fights give XP and gold, and gold buys weapons, which win
more fights. The dungeon of level 12 is much harder than the rest.

oddsmith timeline rpg_levels.py player=casual,keen --milestone "gold>=1000"
oddsmith tune rpg_levels.py xp_growth=1.1..1.5 --target "day(level>=10)=14"
"""

import random
from enum import Enum

from oddsmith import table

WEAPONS = sorted(table("rpg_shop.toml"), key=lambda weapon: weapon.cost)
TOP_LEVEL, DUNGEON = 20, 12


class Player(Enum):
    """The chance of playing on a day, and the fights of that day."""

    CASUAL = 0.7, 15
    KEEN = 0.95, 30


def campaign(
    player: Player = Player.KEEN,
    days: int = 60,
    first_xp: int = 100,
    xp_growth: float = 1.25,
    dungeon: float = 4.0,
) -> list[dict[str, object]]:
    shows_up, fights = player.value
    level, xp, gold, weapons = 1, 0, 0, 0
    log = []
    for day in range(1, days + 1):
        sources, sinks = {"loot": 0, "quests": 0}, {"weapons": 0, "potions": 0}
        for _ in range(fights if random.random() < shows_up else 0):
            power = 10 + (WEAPONS[weapons - 1].damage if weapons else 0)
            if random.random() < power / (power + 2 * level):
                xp += 8 + 2 * level
                sources["loot"] += random.randint(1, 3 + level)
            else:
                sinks["potions"] += min(1 + level // 4, gold + sources["loot"] - sinks["potions"])
        while level < TOP_LEVEL:
            needed = first_xp * xp_growth ** (level - 1) * (dungeon if level + 1 == DUNGEON else 1)
            if xp < needed:
                break
            level, xp = level + 1, xp - round(needed)
            sources["quests"] += 15 * level
        gold += sources["loot"] + sources["quests"] - sinks["potions"]
        while weapons < len(WEAPONS) and WEAPONS[weapons].cost <= gold:
            gold -= WEAPONS[weapons].cost
            sinks["weapons"] += WEAPONS[weapons].cost
            weapons += 1
        owns = {weapon.name: place < weapons for place, weapon in enumerate(WEAPONS)}
        entry = {"day": day, "level": level, "gold": gold, "owns": owns}
        log.append(entry | {"sources": sources, "sinks": sinks})
    return log
