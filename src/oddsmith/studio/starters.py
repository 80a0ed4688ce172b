"""The small files that New starts from."""

from pathlib import Path

from oddsmith.files import write_atomically
from oddsmith.studio.folder import Folder

_ROLL = '''\
"""How often does an attack hit, and how hard?"""

from oddsmith import roll


def attack(bonus=5, armour=15):
    hit = roll("d20") + bonus >= armour
    return {"hit": hit, "damage": roll("2d6") if hit else 0}
'''
_CARD_GAME = '''\
"""Two players take turns to play a card. Is it fair, and is every card worth playing?"""

from oddsmith import Deck, choose, table

CARDS = table("TABLE")


def duel(life=20, offered=3):
    lives, mana = [life, life], [0, 1]
    deck = Deck(CARDS * 4)
    for turn in range(60):
        seat = turn % 2
        mana[seat] += 2
        offer = deck.deal(offered)
        names = [card.name for card in offer if card.cost <= mana[seat]]
        pick = choose([*names, "pass"], player=seat, sees=(mana[seat], lives[1 - seat]))
        for card in offer:
            if card.name == pick:
                mana[seat] -= card.cost
                lives[seat] += card.heal
                lives[1 - seat] -= card.damage
                break
        deck.discard(*offer)
        if lives[1 - seat] <= 0:
            return {"winner": seat, "turns": turn + 1}
    return {"winner": None, "turns": 60}
'''
_CARDS = """\
name,cost,damage,heal
Jab,1,2,0
Mend,1,0,2
Drain,2,2,2
Slash,2,4,0
Strike,3,6,0
Leech,3,4,2
Ward,3,0,6
Smash,4,8,0
Fireball,2,8,0
Blast,5,10,0
"""
_PROGRESSION = '''\
"""How fast does a player level up?"""

import random


def player(days=30, price=100):
    gold, level, log = 0, 1, []
    for day in range(1, days + 1):
        gold += random.randint(20, 60) * level
        if gold >= price * level**2:
            gold -= price * level**2
            level += 1
        log.append({"day": day, "gold": gold, "level": level})
    return log
'''
STARTERS = {
    "A roll": {".py": _ROLL},
    "A card game, with its table": {".py": _CARD_GAME, ".csv": _CARDS},
    "A player's progress": {".py": _PROGRESSION},
}


def start_model(folder: Folder, starter: str, name: str) -> Path:
    """Writes the starter's files, or none if a name is taken. Returns the model."""
    model = folder.free_path(folder.root, name, ".py")
    table = model.with_suffix(".csv").name
    texts = {
        folder.free_path(folder.root, model.stem + suffix, suffix): text.replace("TABLE", table)
        for suffix, text in STARTERS[starter].items()
    }
    for path, text in texts.items():
        write_atomically(path, text.encode())
    return model
