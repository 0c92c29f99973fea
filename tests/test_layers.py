"""Imports point down the package's layers, and never in a circle."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import clinrisk_cli

ROOT = Path(clinrisk_cli.__file__).parent
LAYERS = [
    *("__main__", "main", "commands", "reproduction", "pipeline", "sharding", "report", "store"),
    *("evaluation", "explanation", "models", "features", "cohort", "data", "simulation"),
    *("engines", "binding", "settings", "groups", "progress", "interruption", "errors", "__init__"),
]


def module_of(name):
    path = ROOT.parent.joinpath(*name.split("."))
    return next((f for f in (path.with_suffix(".py"), path / "__init__.py") if f.exists()), None)


def imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            yield from (
                module_of(f"{node.module}.{a.name}") or module_of(node.module) for a in node.names
            )
        elif isinstance(node, ast.Import):
            yield from (module_of(alias.name) for alias in node.names)


GRAPH = {f: {i for i in imports(f) if i and ROOT in i.parents} for f in ROOT.rglob("*.py")}


def layer(file):
    return LAYERS.index(file.relative_to(ROOT).parts[0].removesuffix(".py"))


def test_imports_point_down():
    assert sum(map(len, GRAPH.values())) > 500
    assert not [(f, i) for f, imported in GRAPH.items() for i in imported if layer(i) < layer(f)]


def test_no_module_imports_itself_through_others():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(GRAPH)


def test_hydras_config_stops_at_the_pipeline():
    below = [file for file in GRAPH if layer(file) > LAYERS.index("pipeline")]
    assert not [file for file in below if "omegaconf" in file.read_text()]
