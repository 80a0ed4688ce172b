"""The vector operations, against NumPy."""

import numpy as np

from oddsmith.compiler.backend.machine import MachineCode
from oddsmith.compiler.backend.vector_code import definition
from oddsmith.compiler.ir.words import bits_float, float_bits
from oddsmith.compiler.runtime.vectors import FIXED_POINT, WIDTH


def run(name, *given):
    words = [each if isinstance(each, int) else each.ctypes.data for each in given]
    code = MachineCode(definition(name).replace("define internal", "define"))
    return code.function(f"vector.{name}", len(words))(*words)


def test_a_layer_forwards_and_backwards():
    rows = np.random.default_rng(0).normal(size=(WIDTH, WIDTH)).astype(np.float32)
    results, gradients = np.zeros((3, WIDTH), np.float32), np.zeros((WIDTH, WIDTH), np.int32)
    terms, touched = np.array([0.5, -2.0]).view(np.int64) + np.array([3, 7]), np.zeros(8, np.uint8)
    run("gather", results[0], rows[1], rows, terms, 2)
    run("rectify", results[0])
    run("multiply", results[1], rows[2], rows, results[0])
    run("where_active", results[2], results[1], float_bits(0.25), results[0])
    run("scatter_all", gradients, results[0], results[2])
    run("scatter", gradients, touched, terms, 2, results[2])

    summed = rows[1] + 0.5 * rows[3] - 2 * rows[7]
    slope = np.where(summed > 0, 1, 0.125)
    hidden = summed * slope
    output = rows[2] + hidden @ rows
    error = 0.25 * output * slope
    inputs = hidden + 0.5 * (np.arange(WIDTH) == 3) - 2 * (np.arange(WIDTH) == 7)
    np.testing.assert_allclose(results, [hidden, output, error], atol=1e-4)
    np.testing.assert_allclose(gradients / FIXED_POINT, np.outer(inputs, error), atol=1e-4)
    np.testing.assert_allclose(bits_float(run("dot", *results[:2])), hidden @ output, atol=1e-3)
    assert np.flatnonzero(touched).tolist() == [3, 7]
