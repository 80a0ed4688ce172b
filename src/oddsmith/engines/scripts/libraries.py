"""Effect summaries of the library functions that scripts use, by their dotted names.

The libraries' own code is not analysed, so these tables say which draw, report, read input or
mutate.
"""

import ast
import importlib
import random
from functools import lru_cache

from oddsmith.engines.scripts import syntax

# Packages that only show or record results.
_REPORTING = (
    *("alive_progress", "altair", "bokeh", "colorama", "IPython", "logging", "matplotlib"),
    *("mpl_toolkits", "plotext", "plotly", "plotnine", "pprint", "prettytable", "progress"),
    *("progressbar", "pygal", "pylab", "rich", "seaborn", "tabulate", "termcolor", "tkinter"),
    *("tqdm", "turtle", "webbrowser", "xlsxwriter", "xlwt"),
    *("csv.DictWriter", "csv.writer", "json.dump", "pickle.dump", "numpy.save", "numpy.savetxt"),
    *("numpy.savez", "os.makedirs", "os.mkdir", "os.remove", "os.system", "sys.stderr"),
    *("sys.stdout", "time.sleep", "builtins.print"),
)
_CHANCE = (
    *("random", "numpy.random", "pylab.random", "scipy.random", "secrets", "os.urandom"),
    *("oddsmith.roll", "oddsmith.Deck", "oddsmith.choose"),
)
SEEDING = {"seed", "Random", "SystemRandom", "RandomState", "default_rng", "Generator", "PCG64"}
_INPUT = ("builtins.input", "sys.argv", "sys.stdin", "getpass")
_EXITS = ("builtins.exit", "builtins.quit", "sys.exit", "os._exit")
_EXPANDED_ON_STAR_IMPORT = ("random", "numpy", "numpy.random", "secrets", "time", "sys", "oddsmith")

# As methods, of a generator or a distribution that is held in a variable.
DRAWING_METHODS = {*random.__all__, "integers", "normal", "binomial", "poisson", "permutation"}
DRAWING_METHODS |= {"geometric", "exponential", "multinomial", "rand", "randn", "rvs"}
DRAWING_METHODS -= {*SEEDING, "getstate", "setstate"}
WRITING_METHODS = {"write", "writelines", "writerow", "writerows", "writeheader", "flush"}
WRITING_METHODS |= {"write_text", "write_bytes", "to_csv", "to_excel", "savefig", "mkdir"}
PURE_METHODS = {
    *(name for kind in (str, bytes, tuple, int, float, frozenset) for name in dir(kind)),
    *("get", "keys", "values", "items", "most_common", "elements", "total", "tolist", "astype"),
    *("mean", "sum", "min", "max", "std", "var", "any", "all", "argmax", "argmin", "cumsum"),
    *("reshape", "flatten", "dot", "round", "nonzero", "_replace", "_asdict", "read_text"),
    *DRAWING_METHODS,
} - {"shuffle"}
# Functions that change their first argument.
MUTATORS = {"shuffle", "next", "setattr", "delattr", "fill_diagonal", "put"}
MUTATORS |= {"heapify", "heappop", "heappush", "heappushpop", "heapreplace"}
MUTATORS |= {"insort", "insort_left", "insort_right"}
# Functions that give a new object, so that changing it changes nothing else.
CONSTRUCTORS = {"list", "dict", "set", "sorted", "Counter", "defaultdict", "deque", "sample"}
CONSTRUCTORS |= {"choices", "copy", "deepcopy", "zeros", "ones", "array", "split"}
AVERAGES = {"mean", "fmean", "average", "median"}
# Functions whose result is named for the same quantity as their items.
SUMMARIES = {*AVERAGES, "sum", "fsum", "count_nonzero", "len", "Counter", "float", "round"}
CONVERSIONS = {"list", "tuple", "sorted", "array", "asarray", "fromiter", "Series"}
SUMMARIES |= CONVERSIONS
PROGRESS_BARS = {"tqdm", "track", "progressbar", "alive_it", "tqdm_notebook"}


@lru_cache(maxsize=4096)
def _is_under(dotted: str, names: tuple[str, ...]) -> bool:
    return bool(dotted) and any(f"{dotted}.".startswith(f"{name}.") for name in names)


def is_chance(dotted: str) -> bool:
    last = dotted.rpartition(".")[2]
    return (_is_under(dotted, _CHANCE) and last not in SEEDING) or last == "rvs"


def is_reporting(dotted: str) -> bool:
    return _is_under(dotted, _REPORTING) and not is_chance(dotted)


def reads_input(dotted: str) -> bool:
    return _is_under(dotted, _INPUT)


def is_exit(dotted: str) -> bool:
    return dotted in _EXITS


def imported_by(node: syntax.Import) -> dict[str, str]:
    """The names that an import binds, and the dotted name of each."""
    if isinstance(node, ast.Import):
        tops = [(each, each.name.partition(".")[0]) for each in node.names]
        return {each.asname or top: each.name if each.asname else top for each, top in tops}
    module = node.module or ""
    if node.names[0].name == "*":
        source = importlib.import_module(module) if module in _EXPANDED_ON_STAR_IMPORT else None
        names = getattr(source, "__all__", dir(source) if source else ())
        return {name: f"{module}.{name}" for name in names if not name.startswith("_")}
    return {each.asname or each.name: f"{module}.{each.name}" for each in node.names}


def opens_to_write(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call) or syntax.called_name(node) != "open":
        return False
    modes = [*node.args[:2], *(each.value for each in node.keywords if each.arg == "mode")]
    texts = [each.value for each in modes if isinstance(each, ast.Constant)]
    return any(
        isinstance(t, str) and set(t) <= set("waxbt+") and set(t) & set("wax") for t in texts
    )


def wraps_iterable(call: ast.Call) -> bool:
    return syntax.called_name(call) in PROGRESS_BARS and bool(call.args)
