"""The least that an analysis needs. docs/architecture.md points here as its example."""

from typing import Annotated

from oddsmith import simulate
from oddsmith.analyses.shared import options
from oddsmith.analyses.shared.analysis import Analysis, Tab
from oddsmith.analyses.shared.options import Field, count
from oddsmith.analyses.shared.result import Result
from oddsmith.report.blocks import Heading, ReportTable


class Exceedance(Result):
    def __init__(self, metric, limit):
        self._title, self._metric, self._limit = "Over the limit", metric, limit
        self.share = sum(chance for value, chance in metric.distribution if value > limit)

    def to_json(self):
        return {"share": self.share}

    def _sections(self):
        from oddsmith.report.metrics.charts import metric_chart

        table = ReportTable(["Limit", "Share"], [[str(self._limit), f"{self.share:.0%} pass it"]])
        return [Heading("Tail"), table, metric_chart("value", self._metric)]


def exceedance(
    model,
    /,
    params: options.Params = None,
    *,
    limit: Annotated[int, count("The value to pass.", field=Field("Limit"))] = 0,
    seed: options.Seed = 0,
):
    return Exceedance(simulate(model, params, seed=seed)["value"], limit)


ANALYSIS = Analysis(exceedance, Tab("Tail", "Count them", "How often is a limit passed?"))
