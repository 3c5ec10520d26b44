"""Reads the machine code out of the binary under test."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from disassembly import parse_kernels

# The toolkit's own tools come first: those of CUDA 13 cannot read sm_70.
TOOL_PATH = f"{os.environ['L2CHASE_TOOLKIT_PATH']}:{os.environ['PATH']}"


def cuobjdump(*options, file=os.environ["L2CHASE"], cwd=None):
    if not all(shutil.which(tool, path=TOOL_PATH) for tool in ("cuobjdump", "nvdisasm")):
        raise unittest.SkipTest("needs cuobjdump and nvdisasm")
    command = ["cuobjdump", *options, Path(file).resolve()]
    done = subprocess.run(command, cwd=cwd, env={"PATH": TOOL_PATH}, capture_output=True, text=True)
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


def holds_any(path, kernels):
    image = path.read_bytes()
    return any(f".text.{name}\0".encode() in image for name in kernels)


def machine_code(kernels):
    """The instructions of these kernels, by architecture and then by name."""
    code = {architecture: {} for architecture in sorted(built("elf"))}
    # The disassembler is slow to start, and with -fun it would start once for each kernel.
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        cuobjdump("--extract-elf", "all", cwd=folder)
        files = [path for path in sorted(Path(folder).iterdir()) if holds_any(path, kernels)]
        for path, listing in zip(
            files, pool.map(lambda path: cuobjdump("-sass", file=path), files)
        ):
            found = parse_kernels(listing)
            code[path.suffixes[-2][1:]].update(
                {name: found[name] for name in kernels if name in found}
            )
    return code
