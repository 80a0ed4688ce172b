"""Does what a page says, from top to bottom, in one folder.

    python, toml   With `# name.py` or `# name.toml` as its first line, it is saved under that name,
                   and a later block must use it. Any other `python` block is run.
    csv name.csv   Saved likewise.
    pycon          Run as a doctest, with the names from earlier blocks.
    console        Each `$ ` command is run, and must print what follows it.
    sh             Each command is run, and must succeed.
    text           A synopsis or a format. Its `oddsmith` lines have their flags checked.

Any other block is an error. In output, `…` stands for any words, and lines may be wrapped.
"""

import doctest
import io
import re
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from manual.flags import check_words

from oddsmith.cli.main import main

NOT_RUN = {
    r"pip install |python3? -m venv |source \.venv|\.venv\\Scripts": "it installs",
    r"make |(\w+=\w+ )?\S*pytest\b": "it runs the tests or the benchmarks",
    r"oddsmith studio\b": "it serves until it is stopped; tests/studio drives it",
    r"dask |oddsmith .* --cluster ": "it needs a cluster; tests/cluster starts one",
    r"oddsmith playtest .* --bots \S*human": "a person plays",
}
# Timings, and bounds on rounding, which depends on the processor.
_VARIES = re.compile(r"\b\d+(\.\d+)? s\b|(?<=within )\de-1\d\b")


def shows(shown, printed):
    pattern = "".join(r"(?:\S+ )*?" if word == "… " else re.escape(word) for word in _words(shown))
    return re.fullmatch(pattern, "".join(_words(printed))) is not None


def _words(text):
    return [f"{word} " for word in _VARIES.sub("#", text).split()]


def run_command(words):
    """The exit status, and what a terminal would show."""
    screen = io.StringIO()
    with (
        mock.patch.multiple(sys, argv=words, stdin=io.StringIO()),
        redirect_stdout(screen),
        redirect_stderr(screen),
    ):
        try:
            main()
        except SystemExit as ended:
            return ended.code or 0, screen.getvalue()
    return 0, screen.getvalue()


class _Checker(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        return shows(want, got)


class Reader:
    """Works in the current folder."""

    def __init__(self):
        self._names = {"__name__": "__main__"}
        self._unused = {}

    def read(self, page):
        for span in page.code_spans:
            check_words(span, page.path.name)
        for block in page.blocks:
            if block.file:
                self._save(block)
                continue
            follow = getattr(self, f"_{block.language}_block", None)
            assert follow, f"{block.place}: this block would not be run.\n{__doc__}"
            follow(block)
        for file, block in self._unused.items():
            raise AssertionError(f"{block.place}: nothing runs {file}")

    def _save(self, block):
        assert block.file not in self._unused, f"{block.place}: nothing ran the last {block.file}"
        Path(block.file).write_text(block.text, encoding="utf-8")
        self._unused[block.file] = block

    def _note_use(self, text):
        for file in list(self._unused):
            mention = rf"\b{re.escape(file)}\b|\b(from|import) {Path(file).stem}\b"
            if file in self._unused and re.search(mention, text):
                self._note_use(self._unused.pop(file).text)

    def _python_block(self, block):
        self._note_use(block.text)
        path = Path(f"block_{block.place.partition(':')[2]}.py").resolve()
        path.write_text(block.text, encoding="utf-8")  # The compiler reads a function's source.
        exec(compile(block.text, path, "exec"), self._names)

    def _pycon_block(self, block):
        self._note_use(block.text)
        test = doctest.DocTestParser().get_doctest(block.text, {}, block.place, block.place, 0)
        assert block.text.startswith(">>> "), f"{block.place}: a transcript starts with >>>"
        test.globs, report = self._names, []
        doctest.DocTestRunner(_Checker(), verbose=False).run(
            test, out=report.append, clear_globs=False
        )
        assert not report, "".join(report)

    def _text_block(self, block):
        for line in _joined(block.text).splitlines():
            assert not line.startswith(("$ ", ">>> ")), f"{block.place}: `{line}` would not be run"
            check_words(line, block.place)

    def _sh_block(self, block):
        for line in _joined(block.text).splitlines():
            self._command(line, None, block.place)

    def _console_block(self, block):
        opening, *transcripts = re.split(r"^\$ ", _joined(block.text), flags=re.MULTILINE)
        assert not opening, f"{block.place}: a transcript starts with $"
        for transcript in transcripts:
            line, _, shown = transcript.partition("\n")
            self._command(line, shown, block.place)

    def _command(self, line, shown, place):
        if not (words := shlex.split(line, comments=True)):
            return
        if any(re.match(each, line) for each in NOT_RUN):
            check_words(line, place)
            return
        assert words[0] == "oddsmith", f"{place}: `{line}` is neither run nor in NOT_RUN"
        bare = re.sub(r"\"[^\"]*\"|'[^']*'", "", line).partition(" #")[0]
        assert not set(bare) & set("<>|&;()[]*?!$`"), f"{place}: a shell needs quotes in `{line}`"
        self._note_use(" ".join(words))
        status, printed = run_command(words)
        failure = f"{place}: `{line}` gave status {status}, and printed:\n{printed}"
        assert bool(status) == ("Error:" in (shown or "")), failure
        assert shown is None or shows(shown, printed), f"{failure}\nThe page shows:\n{shown}"


def _joined(text):
    return re.sub(r"\\\n\s*", "", text)
