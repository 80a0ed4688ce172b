"""Runs every command once, with the Python that runs this, and checks a known answer of each."""

import json
import math
import os
import platform
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

COMMAND = [sys.executable, "-c", "from oddsmith.cli.main import main; main()"]
ATTACK = """
import random

def attack(bonus=5):
    return {"hits": random.randint(1, 20) + bonus >= 15}
"""
# The last digits of a result show a C library that rounds otherwise than Python's.
MATHS = """
import math, random

def last_digits():
    x = random.random() + 0.001
    results = [
        math.exp(x), math.log(x), math.log10(x), math.log2(x), math.log1p(x), math.expm1(x),
        math.sin(x), math.cos(x), math.tan(x), math.atan(x), math.tanh(x), math.sinh(x),
        math.cosh(x), math.erf(x), math.cbrt(x), x**1.7, random.gauss(0, 1),
    ]
    return [int(each * 2**53) % 64 for each in results]
"""


def oddsmith(words: str) -> str:
    print("oddsmith", words, flush=True)
    done = subprocess.run([*COMMAND, *words.split()], input=b"", capture_output=True, timeout=600)
    said = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == 0 and "Traceback" not in said, ascii(said)
    return done.stdout.decode(errors="replace")


def says(words: str, *wanted: str) -> None:
    said = oddsmith(words)
    assert all(each in said for each in wanted), f"No {wanted} in {said!a}"


def answer(words: str) -> dict:
    return json.loads(oddsmith(f"{words} --json"))


def check_answers() -> None:
    Path("attack.py").write_text(ATTACK)
    Path("maths.py").write_text(MATHS)
    sampled = answer("run attack.py --trials 100000 --threads 2")
    assert sampled["engine"] == "native", sampled
    assert math.isclose(sampled["metrics"]["hits"]["mean"], 11 / 20, abs_tol=0.01), sampled
    native, python = (
        answer(f"run maths.py --trials 20000 --engine {engine}") for engine in ("native", "python")
    )
    assert native["metrics"] == python["metrics"], "The engines' arithmetic differs."
    says("solve attack.py", "55%")
    rolls = oddsmith("dice 4d6kh3")
    # A pipe on Windows is in a code page that has no rules or bars.
    assert "12.24" in rolls and "?" not in rolls, ascii(rolls)
    says("--version", f"Python {platform.python_version()}")
    says("sweep attack.py bonus=0..2 --trials 1000 --report sweep.html", "hits")
    assert "vega" in Path("sweep.html").read_text(encoding="utf-8")
    says("tune attack.py bonus=0..15 --target hits=65%", "bonus=7")
    for example in ("pig", "percolation", "shop"):
        oddsmith(f"new {example}")
    oddsmith("playtest pig.py:duel --bots random")
    oddsmith("new rpg_levels")
    oddsmith("timeline rpg_levels.py player=casual,keen --trials 50")
    oddsmith("phase percolation.py open_doors=0..1 --size size=4,8,16 --trials 200")
    oddsmith("economy shop.toml --xlsx shop.xlsx")
    assert Path("shop.xlsx").read_bytes().startswith(b"PK")


def check_studio() -> None:
    import psutil

    print("oddsmith studio", flush=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*COMMAND, "studio", ".", "--no-browser"], **pipes) as studio:
        try:
            address = next(line for line in studio.stdout if b"http://" in line).decode().strip()
            with build_opener(ProxyHandler({})).open(address, timeout=300) as page:
                assert b"attack.py" in page.read()
        finally:
            process = psutil.Process(studio.pid)
            for each in (*process.children(recursive=True), process):
                each.kill()


def check_memory_is_committed_as_it_is_touched() -> None:
    import ctypes

    from oddsmith.compiler.backend.workspace import reserved

    def state(address: int) -> int:
        about = (ctypes.c_uint32 * 12)()  # A MEMORY_BASIC_INFORMATION.
        ctypes.windll.kernel32.VirtualQuery(ctypes.c_void_p(address), about, ctypes.sizeof(about))
        return about[8]

    committed, only_reserved, free = 0x1000, 0x2000, 0x10000
    words = reserved(2**32)
    start, middle = words.ctypes.data, words[2**28 :].ctypes.data
    words[2**28] += 7
    assert (words[2**28], state(middle), state(start)) == (7, committed, only_reserved)
    del words
    assert state(start) == free


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["ODDSMITH_CACHE"] = os.path.join(folder, "cache")
        os.chdir(folder)
        if sys.platform == "win32":
            check_memory_is_committed_as_it_is_touched()
        check_answers()
        if find_spec("nicegui"):
            check_studio()
    print("Every command works.")
