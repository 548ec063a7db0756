"""Run a page's code."""

from codeop import Compile


def run_page(cells: list[tuple[bool, str]]) -> None:
    """Run the cells that are shown. Then run the rest, which may use their results."""
    reader: dict[str, object] = {"__name__": "__main__"}
    author, defined = dict(reader), []
    compiler = Compile()  # which remembers imports from __future__, as a notebook does
    for number, (shown, code) in enumerate(cells):
        before = dict(reader)
        if shown:
            exec(compiler(code + "\n", f"cell {number}", "exec"), reader)
        defined.append(
            {name: v for name, v in reader.items() if before.get(name, before) is not v}
        )
    for number, (shown, code) in enumerate(cells):
        author |= defined[number]
        if not shown:
            exec(compiler(code + "\n", f"cell {number}", "exec"), author)
