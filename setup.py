"""Hand setuptools the dependency lists of settings.ini, and the workshop's lessons."""

import json
import sys
from configparser import ConfigParser
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

COURSE = "rare_omics/bundled/notebooks"


class BuildWithLessons(build_py):
    """Copy the lessons into the wheel, so that the repository holds them only once."""

    def run(self):
        super().run()
        if not self.editable_mode:
            for path in Path("nbs").rglob("*.ipynb"):
                metadata = json.loads(path.read_bytes())["metadata"]
                if path.parent.name == "workshop" or "lesson" in metadata:
                    copy = Path(self.build_lib, COURSE, path.relative_to("nbs"))
                    self.mkpath(str(copy.parent))
                    self.copy_file(str(path), str(copy))


settings = ConfigParser()
settings.read("settings.ini")
lists = {key: text.strip().splitlines() for key, text in settings["DEFAULT"].items()}
setup(
    cmdclass={"build_py": BuildWithLessons},
    install_requires=lists.pop("requirements"),
    extras_require={key.removesuffix("_requirements"): lists[key] for key in lists},
    # nbdev 3 has only nbdev-test; contributors get the familiar spelling too.
    scripts=["tools/nbdev_test"] if "editable_wheel" in sys.argv else [],
)
