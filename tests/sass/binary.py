"""Reads the machine code out of the binary under test."""

import os
import re
import shutil
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from disassembly import parse_kernels

# The toolkit's own tools come first: those of CUDA 13 cannot read sm_70.
TOOL_PATH = f"{os.environ['L2CHASE_TOOLKIT_PATH']}:{os.environ['PATH']}"


def cuobjdump(*options):
    if not all(shutil.which(tool, path=TOOL_PATH) for tool in ("cuobjdump", "nvdisasm")):
        raise unittest.SkipTest("needs cuobjdump and nvdisasm")
    command = ["cuobjdump", *options, os.environ["L2CHASE"]]
    done = subprocess.run(command, env={"PATH": TOOL_PATH}, capture_output=True, text=True)
    if done.returncode:
        raise AssertionError(f"{command} failed:\n{done.stderr}")
    return done.stdout


def built(kind):
    return set(re.findall(r"sm_\w+", cuobjdump(f"--list-{kind}")))


def kernel_names():
    return set(re.findall(r"Function (\w+):", cuobjdump("--dump-resource-usage")))


def resources(architecture):
    """The registers and the bytes of stack of each kernel."""
    listing = cuobjdump("--dump-resource-usage", "-arch", architecture)
    found = re.findall(r"Function (\w+):\s+REG:(\d+) STACK:(\d+)", listing)
    return {name: (int(registers), int(stack)) for name, registers, stack in found}


def capability(architecture):
    return int(re.search(r"\d+", architecture)[0])


def machine_code(kernels):
    """The instructions of these kernels, by architecture and then by name."""

    def disassemble(architecture):
        return parse_kernels(cuobjdump("-sass", "-arch", architecture, "-fun", ",".join(kernels)))

    architectures = sorted(built("elf"))
    with ThreadPoolExecutor() as pool:
        return dict(zip(architectures, pool.map(disassemble, architectures)))
