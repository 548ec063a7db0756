"""Every module has an obvious home, and tutorials enter by the public names."""

import ast
import re
from collections import Counter

from website import navigation
from website.sources import ROOT, cells


def test_no_folder_holds_more_than_twenty_modules():
    modules = (ROOT / "rare_omics").rglob("*.py")
    sizes = Counter(each.parent for each in modules if each.stem != "__init__")
    assert not [folder for folder, size in sizes.items() if size > 20]


def test_tutorials_import_no_private_path():
    pages, internal = navigation.published()
    private = [
        f"{name}: {node.module}"
        for name in pages.keys() - internal
        for cell in cells(pages[name])
        if cell["cell_type"] == "code"
        and not re.search(r"#\| *(export|hide)", cell["source"])
        for node in ast.walk(ast.parse(cell["source"]))
        if isinstance(node, ast.ImportFrom)
        and re.match(r"rare_omics\.(core|data|_|\w+\.(?!maskmeans$))", node.module)
    ]
    assert not private
