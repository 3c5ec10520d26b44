"""CuPy: gradient descent with momentum towards a target, on arrays of 20 MiB."""

import cupy
from stopwatch import run

COUNT = 5 * 2**20
target = cupy.linspace(0, 1, COUNT, dtype=cupy.float32)
weights, velocity, gradient = (cupy.zeros(COUNT, dtype=cupy.float32) for _ in range(3))


def step() -> None:
    cupy.subtract(target, weights, out=gradient)
    cupy.multiply(gradient, 0.01, out=gradient)
    cupy.multiply(velocity, 0.9, out=velocity)
    cupy.add(velocity, gradient, out=velocity)
    cupy.add(weights, velocity, out=weights)


arrays = {"target": target, "weights": weights, "velocity": velocity, "gradient": gradient}
run(step, cupy.cuda.Device().synchronize, arrays, lambda array: array.get().tobytes())
