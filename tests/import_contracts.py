"""A contract for import-linter, whose own check for cycles looks only at whole packages."""

from graphlib import CycleError, TopologicalSorter

import grimp
from importlinter import Contract, ContractCheck, output


class AcyclicModules(Contract):
    """An import that is only for an annotation does not count."""

    def check(self, graph, verbose):
        graph = grimp.build_graph("oddsmith", exclude_type_checking_imports=True, cache_dir=None)
        imports = {each: graph.find_modules_directly_imported_by(each) for each in graph.modules}
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"cycle": error.args[1][::-1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error(" -> ".join(check.metadata["cycle"]))
