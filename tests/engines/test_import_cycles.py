"""import-linter holds the layers of packages. This holds the modules within them."""

from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_even_inside_a_function():
    graph = grimp.build_graph("oddsmith", exclude_type_checking_imports=True, cache_dir=None)
    packages = [f"oddsmith.{each}" for each in ("engines", "studies", "economy", "tables")]
    modules = {module for each in packages for module in graph.find_descendants(each)}
    imports = {each: graph.find_modules_directly_imported_by(each) for each in modules}
    TopologicalSorter(imports).prepare()  # Its error names a cycle.
