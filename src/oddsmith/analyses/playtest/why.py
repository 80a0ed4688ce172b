"""For one decision of a replay: each option's chance to win."""

from typing import Any

from oddsmith.analyses.playtest.export import plain
from oddsmith.analyses.playtest.game import Game
from oddsmith.analyses.playtest.words import INTERVALS, amount, decision_text, gain, percent
from oddsmith.analyses.shared import checks
from oddsmith.errors import InputError
from oddsmith.report.text import printable
from oddsmith.report.wording import bots_text, call_text, counted, share
from oddsmith.studies.playtest.alternatives import Move, alternatives_to
from oddsmith.studies.playtest.budget import BudgetedRunner, Lineup
from oddsmith.studies.playtest.evidence import FAMILY_ALPHA, Estimate
from oddsmith.studies.playtest.plan import PlaytestPlan


class Why:
    """`options` is a list of dicts, as in the JSON, with the best first."""

    def __init__(
        self, runner: BudgetedRunner, plan: PlaytestPlan, lineup: Lineup, game: int, move: int
    ) -> None:
        if not runner.is_native:
            raise InputError(
                "Trying out other moves needs a game that compiles. With --engine native, an "
                "error says what stands in the way."
            )
        moves = [each for each in Game(runner, lineup, game).events if "options" in each]
        if not moves:
            raise InputError(f"Game {game} has no decisions to ask about.")
        self.game = game
        self.move = checks.whole_number(f"The move of game {game}", move, 0, len(moves) - 1)
        self._move, self._job = moves[self.move], runner.job
        labels, seat = self._move["options"], self._move["seat"]
        if len(labels) == 1:
            raise InputError(
                f"Move {self.move} of game {game} had only one option, {labels[0]}. Name a move "
                "that had a choice."
            )
        self._bot = lineup[seat % len(lineup)].name
        self._taken = runner.option_taken(lineup, game, self.move)
        self._found = alternatives_to(
            runner, plan, lineup, Move(game, self.move, seat, len(labels), self._taken)
        )
        self._has_hindsight = runner.has_secrets
        self._order = sorted(range(len(labels)), key=lambda at: -self._gain(at).value)
        self.options = [
            {"option": labels[at], "taken": at == self._taken} | plain(self._found.options[at])
            for at in self._order
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "game": self.game,
            "move": self.move,
            "seed": self._job.seed,
            "seat": self._move["seat"],
            "bot": self._bot,
            "decision": self._move["decision"],
            "sees": self._move["sees"],
            "options": self.options,
            "games": self._found.games,
            "played_on_by": [bot.name for bot in self._found.lineup],
            "hindsight": self._has_hindsight,
            "unfinished": self._found.unfinished,
        }

    def __repr__(self) -> str:
        move, found, job = self._move, self._found, self._job
        lines = [
            f"{call_text(job.model.name, job.params)}, game {self.game} of seed {job.seed}, "
            f"move {self.move}",
            f"Seat {move['seat']} ({self._bot}) took {move['taken']} at "
            f"{decision_text(move['decision'])}. It sees {move['sees']}",
            "",
            *self._table(),
            "",
            self._verdict(),
            f"Each option was played on in {counted(found.games, 'game')}"
            f"{bots_text([bot.name for bot in found.lineup])}. Each game has new rolls and a new "
            f"order of any face-down pile, the same for every option. {INTERVALS}",
        ]
        if self._has_hindsight:
            lines.append(
                "The rivals' secrets stay as they really were, so these figures have hindsight "
                "that the bot did not."
            )
        if found.unfinished:
            lines.append(f"{share(found.unfinished)} of them never finished, and count as no win.")
        return printable("\n".join(lines))

    def _gain(self, option: int) -> Estimate:
        return self._found.options[option].gain

    def _table(self) -> list[str]:
        has_payoffs = self._found.options[0].payoff is not None
        unit = "Payoff" if has_payoffs else "Points"
        rows = [["Option", "Wins", *["Mean payoff"] * has_payoffs, f"{unit} over the one taken"]]
        for at in self._order:
            each, scale = self._found.options[at], 1 if has_payoffs else 100
            low, high = (scale * end for end in each.gain.ci95)
            over = amount(Estimate(scale * each.gain.value, (low, high)))
            payoff = [amount(each.payoff)] if each.payoff else []
            label = printable(self._move["options"][at])
            rows.append(
                [label, percent(each.wins), *payoff, over if at != self._taken else "taken"]
            )
        widths = [max(map(len, column)) for column in zip(*rows)]
        return [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in rows
        ]

    def _verdict(self) -> str:
        best = next(at for at in self._order if at != self._taken)
        if self._gain(best).p_above(0) * (len(self._order) - 1) > FAMILY_ALPHA:
            return "No option is clearly better than the one taken."
        by = gain(self._gain(best), self._found.options[best].payoff is not None)
        return f"{self._move['options'][best]} would have been better, by {by}."
