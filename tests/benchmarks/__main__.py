"""Runs each `*_speed.py` beside this file, or those named: python -m tests.benchmarks [NAME...]"""

import os
import platform
import subprocess
import sys
from pathlib import Path

folder = Path(__file__).parent
names = sys.argv[1:] or sorted(path.stem for path in folder.glob("*_speed.py"))
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n", flush=True)
failed = []
for name in names:
    print(f"## {name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], cwd=folder.parents[1]).returncode:
        failed.append(name)
if failed:
    sys.exit(f"Failed: {', '.join(failed)}. The peers come with: pip install -e '.[bench]'")
