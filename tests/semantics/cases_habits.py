"""What beginners write, though a tidier way exists."""

import os
import random
from dataclasses import dataclass
from random import randint


class Player:
    seated = 0

    def __init__(self, name="Ann", **stats):
        object.__init__(self)
        self.name = name
        type(self).seated += 1
        for key, value in stats.items():
            setattr(self, key, value)

    def attack(self):
        return 1

    def flee(self):
        return 0


class Robot(Player):
    def __init__(self, **stats):
        super().__init__()
        self.__dict__.update({"hp": 1}, **stats)


def roll():
    roll.count += 1
    return randint(1, 6)


roll.count = 0


def case_attributes_from_keywords():
    ann, robot = Player(hp=randint(1, 6), mood="calm"), Robot(oil=2.5)
    return ann.hp + robot.hp + robot.oil, ann.mood, hasattr(robot, "mood")


def case_attributes_given_to_classes_and_functions():
    ann, robot = Player(), Robot()
    if roll() > 3:
        Player.record = roll.best = roll()
    seated = Player.seated, Robot.seated, ann.seated, robot.seated
    return *seated, getattr(robot, "record", 0), hasattr(roll, "best"), roll.count


def case_text_that_is_added_up_to_be_printed():
    ann, say = Player(), random.choice([print, lambda *_: None])
    print(ann.name + " rolls " + str(roll()) + " against " + str(ann) + str(random.random()))
    say("rolled", ann)
    if ann.name == "Human":
        input("Again?")
    return roll.count


def raises_adding_a_number_to_printed_text():
    print("rolled " + random.choice([roll(), "nothing"]))
    return 1


def case_methods_and_small_numbers_are_compared():
    ann = Player()
    move = random.choice([ann.attack, ann.flee, Player().attack])
    return move == ann.attack, move.__name__, roll() is roll()


def case_the_message_of_an_assertion():
    try:
        assert roll() > 3, f"{roll()} is not enough"
    except AssertionError as error:
        return str(error)
    return "enough"


IS_VERBOSE = True
BEASTS = [{"name": "rat"}, {"name": "ogre", "hp": 9, "armour": 1.5}, {"hp": 2}]
BEASTS += [{"name": "imp", "wings": 2}]


@dataclass
class Beast:
    name: str
    hp: int = 1
    armour: float = 0


def case_keywords_from_dicts_that_differ():
    def threat(hp=0, *, name, armour=2):
        return hp + armour + len(name)

    stats = random.choice(BEASTS[:2])
    return Beast(**stats), threat(**stats)


def raises_keywords_that_do_not_fit():
    stats = random.choice(BEASTS)
    return Beast(**stats).hp if randint(0, 1) else Beast("elf", **stats).hp


class Table:
    def __init__(self):
        self.is_shown, self.mode, self.log = False, "quick", []

    def say(self, text, *more):
        if self.is_shown:
            print("> " + text, *more)

    def keep(self, text):
        self.log.append(text)
        print(text)

    def draw(self):
        os.system("clear")


def case_text_for_a_function_that_only_prints():
    table = Table()
    table.say(f"{table} rolls {roll()}", "with %s" % [table, roll()])
    table.keep(f"rolled {roll()}")
    return table.log, roll.count


def case_code_behind_a_setting_need_not_compile():
    table = Table()
    if table.is_shown:
        table.draw()
    if table.mode == "quick":
        return roll()
    else:
        return eval("roll()")


def case_a_setting_that_is_on():
    if IS_VERBOSE:
        return eval("1")
    return 2


def case_a_method_is_chosen_by_its_name():
    ann = Player()
    move = getattr(ann, random.choice(["attack", "flee"]), None)
    return move(), getattr(ann, "at" + random.choice(["tack", "tack"]))()
