"""In Risk, how often do 30 armies take a territory held by 20?

oddsmith run risk.py attackers=30 defenders=20
oddsmith solve risk.py attackers=30 defenders=20
"""

import random


def throw(dice: int) -> list[int]:
    """That many dice, highest first."""
    return sorted([random.randint(1, 6) for _ in range(dice)], reverse=True)


def battle(attackers: int = 30, defenders: int = 20) -> dict[str, int]:
    """Highest die against highest, until one side has no armies."""
    while attackers > 0 and defenders > 0:
        red, white = min(attackers, 3), min(defenders, 2)
        for attack, defence in zip(throw(red), throw(white)):
            if attack > defence:
                defenders -= 1
            else:  # The defender wins ties.
                attackers -= 1
    return {"win": attackers > 0, "attackers": attackers, "defenders": defenders}
