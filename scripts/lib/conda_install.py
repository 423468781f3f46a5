"""Installs conda-forge packages into a prefix, on a machine without conda: conda_install.py PREFIX SPEC..."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def create(prefix: str, specs: list[str]) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


asyncio.run(create(sys.argv[1], sys.argv[2:]))
# The installer's native threads can outlive the interpreter's shutdown, and crash it.
sys.stdout.flush()
os._exit(0)
