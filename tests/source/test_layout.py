"""The source keeps to the layout of docs/extending.md, and the manual to the schema of columns."""

import os
import re
import unittest
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = {
    str(path.relative_to(ROOT / "src")): path.read_text(encoding="utf-8")
    for path in (ROOT / "src").rglob("*")
    if path.is_file()
}
# From the top. chase.cu is a kernel of the CUDA back end, and so shares its layer.
LAYERS = ["main", "commands", "app", "cli", "output", "results", "inject"]
LAYERS += ["api", "watch", "experiments", "measure", "analysis", "device", "chain", "base"]
ALIASES = {"chase": "device", "l2chase": "api"}
COLUMNS = re.findall(r"^COLUMN\((\w+),", SOURCES["results/columns.def"], re.M)


def layer_of(path):
    top = re.split(r"[/.]", path)[0]
    return LAYERS.index(ALIASES.get(top, top))


def upward_includes(path, text):
    for name in re.findall(r'#include "(.*)"', text):
        beside = os.path.normpath(os.path.join(os.path.dirname(path), name))
        if layer_of(beside if beside in SOURCES else name) < layer_of(path):
            yield f"{path} includes {name}"


def without_comments(text):
    return re.sub(r'("(?:\\.|[^"\\\n])*")|/\*.*?\*/|//[^\n]*', r"\1", text, flags=re.S)


def files_with(pattern, paths):
    return sorted(path for path in paths if re.search(pattern, without_comments(SOURCES[path])))


class LayoutTest(unittest.TestCase):
    def test_no_include_goes_up(self):
        found = [each for path, text in SOURCES.items() for each in upward_includes(path, text)]
        self.assertEqual(found, [])

    def test_control_an_include_that_goes_up_is_found(self):
        for name in ("cli.h", "results/table.h", "../app/command.h", "l2chase.h"):
            self.assertTrue(list(upward_includes("measure/point.c", f'#include "{name}"')), name)

    def test_only_the_back_end_and_what_watches_programs_include_cuda(self):
        allowed = ("device/cuda/", "watch/", "inject/")
        others = [path for path in SOURCES if not path.startswith(allowed)]
        self.assertEqual(files_with(r"#include <(cuda|cupti)", others), [])

    def test_the_library_never_names_a_flag_prints_exits_or_takes_over_its_host(self):
        library = [path for path in SOURCES if layer_of(path) >= LAYERS.index("api")]
        calls = r"\b(printf|puts|perror|_?exit|abort|setenv|putenv|signal|sigaction|setlocale)\("
        self.assertEqual(files_with(rf'{calls}|\bstd(out|err)\b|[" ]--[a-z]+[" ,;]', library), [])


def shared_struct_names(sources):
    texts = (without_comments(text) for text in sources)
    names = Counter(name for text in texts for name in re.findall(r"\bstruct (\w+)\s*\{", text))
    return [name for name, count in names.items() if count > 1]


class NamesTest(unittest.TestCase):
    def test_no_two_structs_share_a_name(self):
        self.assertEqual(shared_struct_names(SOURCES.values()), [])

    def test_control_two_that_do_are_found(self):
        texts = ["struct a {}; struct b {};", "static const struct a {} x; struct b y;"]
        self.assertEqual(shared_struct_names(texts), ["a"])

    def test_few_shared_files_name_an_experiment(self):
        shared = [path for path in SOURCES if "handoff" not in path]
        naming = [path for path in shared if "handoff" in SOURCES[path].lower()]
        self.assertLessEqual(len(naming), 10, naming)


class ColumnsTest(unittest.TestCase):
    def test_the_manual_has_every_column_and_no_other(self):
        page = (ROOT / "docs/columns.md").read_text(encoding="utf-8")
        cells = re.findall(r"^\| (`.*?) \|", page, re.M)
        documented = {name for cell in cells for name in re.findall(r"`(\w+)`", cell)}
        self.assertEqual(documented, set(COLUMNS))

    def test_each_is_used(self):
        code = "".join(text for path, text in SOURCES.items() if path != "results/columns.def")
        used = re.findall(r"\b(?:COL\(|COLUMN_ID_)(\w+)", code)
        self.assertEqual(set(COLUMNS) - set(used), set())

    def test_the_lists_of_columns_that_a_terminal_shows_are_of_the_schema(self):
        code = "".join(text for path, text in SOURCES.items() if path.startswith("commands/"))
        lists = [each for each in re.findall(r'"(\w*(?:,\w*)+)"', code) if "_" in each]
        self.assertGreater(len(lists), 10)
        self.assertEqual(
            {name for each in lists for name in each.split(",")} - {"", *COLUMNS}, set()
        )
