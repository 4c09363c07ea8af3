import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import facetrail

METHODS = {"generic", "people", "personal", "nose", "temporal"}


def imports_between_parts():
    root, uses = Path(facetrail.__file__).parent, defaultdict(set)
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        part = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("facetrail"):
                uses[part] |= {f"{node.module}.{name.name}".split(".")[1] for name in node.names} - {part}
    return uses


def test_imports_point_one_way_and_the_methods_do_not_import_each_other():
    uses = imports_between_parts()
    order = list(TopologicalSorter(uses).static_order())
    assert order.index("shape") < order.index("generic") < order.index("pipeline") < order.index("cli")
    assert {method: uses[method] & METHODS for method in METHODS} == {method: set() for method in METHODS}
