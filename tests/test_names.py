"""A search for a class finds one."""

import ast
from collections import Counter
from pathlib import Path

import impulse


def test_no_class_name_is_defined_twice():
    trees = (ast.parse(path.read_bytes()) for path in Path(impulse.__file__).parent.rglob("*.py"))
    counts = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []
