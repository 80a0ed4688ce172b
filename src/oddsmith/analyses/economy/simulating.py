"""Runs the models of an economy's simulated columns."""

from typing import TYPE_CHECKING, Any

from oddsmith.economy.pricing import Simulator, TablePricer
from oddsmith.economy.results import SimulatedColumn
from oddsmith.economy.spec import Simulated
from oddsmith.notes import Note

if TYPE_CHECKING:
    from oddsmith.engines.metrics.results import Metrics


def simulator_with(seed: int, threads: int | None) -> Simulator:
    def simulator(pricer: TablePricer, name: str, rule: Simulated) -> SimulatedColumn:
        from oddsmith.analyses.run.api import simulate
        from oddsmith.economy.simulated import SimulatedValue, simulated_column, worth_column

        def run(model: str, params: dict[str, Any], trials: int) -> tuple["Metrics", list[Note]]:
            # One seed for every item, so that their differences owe less to chance.
            result = simulate(model, params, trials=trials, seed=seed, threads=threads)
            return result.metrics, result.notes

        def weigh(
            model: str, params: dict[str, Any], options: dict[str, Any]
        ) -> dict[str, SimulatedValue]:
            from oddsmith.analyses.balance.api import measured_worths

            worths, notes = measured_worths(model, params, seed, threads, **options)
            return {it: SimulatedValue("worth", *worths[it], False, notes) for it in worths}

        if rule.balance:
            return worth_column(pricer, name, rule, weigh)
        return simulated_column(pricer, name, rule, run)

    return simulator
