"""JAX: a recurrent network with two weights of 32 MiB, which lie in JAX's pool."""

import jax
import numpy
from stopwatch import run

random = numpy.random.default_rng(1)
shapes = {"up": (2048, 4096), "down": (4096, 2048), "state": (2048,)}
arrays = {
    name: jax.device_put(random.standard_normal(shape, dtype=numpy.float32) / 32)
    for name, shape in shapes.items()
}


def advance(up: jax.Array, down: jax.Array, state: jax.Array) -> jax.Array:
    for _ in range(4):
        state = jax.numpy.tanh(jax.nn.relu(state @ up) @ down)
    return state


# Kernels that are chosen by timing could round differently in each run.
jitted = jax.jit(advance, compiler_options={"xla_gpu_autotune_level": 0})
run(
    lambda: arrays.update(state=jitted(**arrays)),
    lambda: jax.block_until_ready(arrays),
    arrays,
    lambda array: numpy.asarray(array).tobytes(),
)
