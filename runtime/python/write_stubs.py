"""Writes ops.pyi into the built package whose folder is the one argument."""

import sys
from pathlib import Path

package = Path(sys.argv[1])
sys.path.insert(0, str(package.parent))

from opkiln import _library, stubs  # noqa: E402

(package / "ops.pyi").write_text(stubs(_library.load_built_in()))
