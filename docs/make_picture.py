"""Draw the README's picture, which is the demo's: python docs/make_picture.py [OUTPUT]"""

import shutil
import sys
import tempfile
from pathlib import Path

from isodop.cli import run

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if status := run(["demo", folder]):
            sys.exit(status)
        shutil.copyfile(
            Path(folder, "demo.png"), sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("picture.png")
        )
