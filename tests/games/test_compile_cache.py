"""The compile cache notices every file that a kernel is made from."""

import re

from glt_env.games.core.jit.cache import PACKAGE, compiled_sources


def test_compiled_code_lies_only_where_the_cache_looks():
    marked = re.compile(r"^@(kernel|compiled|inlined)", re.MULTILINE)
    files = [file for file in PACKAGE.rglob("*.py") if marked.search(file.read_text(encoding="utf-8"))]
    assert len(files) > 20
    assert [file for file in files if PACKAGE / "games" not in file.parents and not file.match("*kernels.py")] == []


def test_a_kernel_depends_on_the_kernel_files_that_it_imports_at_any_depth(tmp_path):
    (tmp_path / "a/deep").mkdir(parents=True)
    imports = {
        "a/deep/kernels.py": "from ..tree_kernels import (\n    grow,\n)",
        "a/tree_kernels.py": "from .. import kernels",
        "a/other_kernels.py": "",
        "kernels.py": "from .a.deep.kernels import circle",
    }
    for name, text in imports.items():
        (tmp_path / name).write_text(text)
    sources = compiled_sources(tmp_path / "a/deep/kernels.py")
    own = {file.relative_to(tmp_path).as_posix() for file in sources if tmp_path in file.parents}
    assert own == imports.keys() - {"a/other_kernels.py"}
    assert PACKAGE / "games/glt/rules.py" in sources
