"""Hand setuptools the dependency lists of settings.ini, and the workshop's lessons."""

import sys
from configparser import ConfigParser
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithLessons(build_py):
    """Copy the lessons into the wheel, so that the repository holds them only once."""

    def run(self):
        super().run()
        if not self.editable_mode:
            folder = Path(self.build_lib, "rare_omics", "bundled", "workshop")
            self.mkpath(str(folder))
            for lesson in Path("nbs", "workshop").glob("*.ipynb"):
                self.copy_file(str(lesson), str(folder / lesson.name))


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
