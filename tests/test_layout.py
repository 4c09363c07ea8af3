import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import facetrail

SOURCE = Path(facetrail.__file__).parent
MANUAL = Path(__file__).parent.parent / "docs" / "contributing.md"


def documented_layers():
    """The row of each part in the manual's layout table, counted from the top."""
    table = MANUAL.read_text(encoding="utf-8").partition("## Layout")[2].partition("\n## ")[0]
    rows = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    return {part: depth for depth, row in enumerate(rows) for part in re.findall(r"`(\w+)(?:/|\.py)`", row)}


def imports():
    """Pairs of a module and a name that it imports from the package, each as a tuple of names."""
    for path in set(SOURCE.rglob("*.py")) - {SOURCE / "__init__.py", SOURCE / "__main__.py"}:
        module = path.relative_to(SOURCE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom | ast.Import):
                for name in node.names:
                    top, *rest = f"{getattr(node, 'module', '')}.{name.name}".strip(".").split(".")
                    if top == "facetrail" and rest and rest[0] not in facetrail.__all__:
                        yield module, tuple(rest)


def test_the_manual_places_every_part():
    parts = {path.relative_to(SOURCE).with_suffix("").parts[0] for path in SOURCE.rglob("*.py")}
    assert parts - {"__init__", "__main__"} == set(documented_layers())


def test_imports_point_down_the_documented_layers():
    layers = documented_layers()
    assert [(module, name) for module, name in imports() if layers[name[0]] < layers[module[0]]] == []


def test_parts_of_one_layer_form_no_cycle():
    uses = defaultdict(set)
    for module, name in imports():
        uses[module[0]] |= {name[0]} - {module[0]}
    assert set(TopologicalSorter(uses).static_order()) == set(documented_layers())


def test_only_track_is_imported_from_the_pipeline():
    assert {name for _, name in imports() if name[0] == "pipeline"} == {("pipeline", "track")}


def test_dir_lists_the_api_and_each_name_loads():
    assert {"track", "refit", "export", "Result"} <= set(dir(facetrail))
    assert all(callable(getattr(facetrail, name)) for name in facetrail.__all__)
