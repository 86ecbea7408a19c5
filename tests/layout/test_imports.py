"""Holds the imports of src/ to the layout table in CONTRIBUTING.md. Code under `#[cfg(test)]` is exempt."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

import pytest

from support.sealed import ROOT

Names = tuple[str, ...]  # A path such as `engine::write::Due`. The crate's root is the empty one.

# Only the group is kept: comments, literals and lifetimes are matched to pass over them.
TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | [bc]?r(?P<fence>\#*)".*?"(?P=fence) | "(?:\\.|[^"\\])*" | '(?:\\.[^']*|[^'\\])'
    | '\w+ | (?P<token>\w+|::|\S)""",
    re.VERBOSE | re.DOTALL,
)
TEST_ONLY = ["#", "[", "cfg", "(", "test", ")", "]"]
DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
# Folders of `commands/` that are no command. Commands may import them, and they may import no command.
SHARED_BY_COMMANDS = {"terraform"}
ITEMS = {"const", "enum", "fn", "impl", "mod", "static", "struct", "trait", "type", "use"}


def end_of_item(tokens: list[str], start: int) -> int:
    """The index after the item, statement, field or match arm that begins at `start`."""
    depth, ends = 0, {";", ",", "}"}
    for at in range(start, len(tokens)):
        depth += DEPTH.get(tokens[at], 0)
        if depth < 0:
            return at
        if depth == 0 and tokens[at] in ITEMS:
            ends.discard(",")  # An item has commas between its generics.
        if depth == 0 and tokens[at] in ends:
            return at + 1
    return len(tokens)


def shipped_tokens(file: Path) -> list[str]:
    tokens = [match["token"] for match in TOKEN.finditer(file.read_text(encoding="utf-8")) if match["token"]]
    kept, at = [], 0
    while at < len(tokens):
        if tokens[at : at + len(TEST_ONLY)] == TEST_ONLY:
            at = end_of_item(tokens, at)
        else:
            kept.append(tokens[at])
            at += 1
    return kept


def leaves(use_tree: list[str]) -> Iterator[tuple[str, Names]]:
    """Each name that `a::{b, c as d}` binds, with its path."""
    prefixes: list[Names] = [()]
    path: Names = ()
    alias = None
    for before, token in pairwise(["", *use_tree, ","]):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = ()
        elif token in (",", "}"):
            if path:
                whole = prefixes[-1] + (() if path == ("self",) else path)
                yield alias or whole[-1], whole
            if token == "}":
                prefixes.pop()
            path, alias = (), None
        elif before == "as":
            alias = token
        elif token not in ("::", "as"):
            path += (token,)


@dataclass
class Module:
    file: Path
    defined: set[str] = field(default_factory=set)
    bound: dict[str, Names] = field(default_factory=dict)
    globs: list[Names] = field(default_factory=list)
    paths: list[Names] = field(default_factory=list)


@dataclass(frozen=True)
class Import:
    user: Names
    source: Names  # The module that defines it.
    shown: str


class Crate:
    def __init__(self, src: Path) -> None:
        self.src = src
        self.modules: dict[Names, Module] = {}
        self.read((), src / "main.rs", shipped_tokens(src / "main.rs"))
        self.imports = [
            Import(name, found[0], f"{module.file.relative_to(src.parent).as_posix()}: {'::'.join(path)}")
            for name, module in self.modules.items()
            for path in dict.fromkeys(module.paths)
            if (found := self.resolve(name, path))
        ]

    def read(self, name: Names, file: Path, tokens: list[str]) -> None:
        module = self.modules[name] = Module(file)
        at = 0
        while at < len(tokens) - 1:
            token, following = tokens[at : at + 2]
            end = at + 1
            if token == "mod":
                end, child = end_of_item(tokens, at), (*name, following)
                if tokens[at + 2] == "{":
                    self.read(child, file, tokens[at + 3 : end - 1])
                else:
                    base = self.src.joinpath(*child)
                    its_file = base / "mod.rs" if (base / "mod.rs").exists() else base.with_suffix(".rs")
                    self.read(child, its_file, shipped_tokens(its_file))
            elif token == "use" and following != "<":
                end = tokens.index(";", at)
                for bound, path in leaves(tokens[at + 1 : end]):
                    if bound == "*":
                        module.globs.append(path[:-1])
                    else:
                        module.bound[bound] = path
                    module.paths.append(path)
            elif token in ITEMS - {"impl"}:
                module.defined.add(following)
            elif token.isidentifier() and following == "::":
                while tokens[end] == "::" and tokens[end + 1].isidentifier():
                    end += 2
                module.paths.append(tuple(tokens[at:end:2]))
            at = end

    def resolve(self, here: Names, path: Names, seen: frozenset = frozenset()) -> tuple[Names, bool] | None:
        """The module that `path` ends in, and whether it names an item there. None if it is not in the crate."""
        for index, name in enumerate(path):
            module, followed = self.modules[here], seen | {(here, name)}
            if name == "crate":
                here = ()
            elif name == "super":
                here = here[:-1]
            elif name == "self":
                pass
            elif (*here, name) in self.modules:
                here = (*here, name)
            elif (here, name) in seen:
                return None
            elif name in module.bound:
                found = self.resolve(here, module.bound[name], followed)
                if found is None:
                    return (here, True) if index else None
                if found[1]:
                    return found
                here = found[0]
            elif name in module.defined:
                return here, True
            else:
                through_globs = (self.resolve(here, glob + path[index:], followed) for glob in module.globs)
                for found in filter(None, through_globs):
                    if not found[1] or self.modules[found[0]].defined.intersection(path[index:]):
                        return found
                return (here, True) if index else None
        return here, False

    def layers(self) -> set[str]:
        return {name[0] for name in self.modules if name}

    def forbidden(self, table: dict[str, set[str]]) -> list[str]:
        return [
            its.shown
            for its in self.imports
            if its.user and its.source and its.source[0] not in {its.user[0], *table.get(its.user[0], ())}
        ]

    def command_of(self, module: Names) -> str | None:
        is_in_folder = len(module) > 1 and module[0] == "commands" and self.src.joinpath(*module[:2]).is_dir()
        return module[1] if is_in_folder else None

    def between_commands(self) -> list[str]:
        return [
            its.shown
            for its in self.imports
            if len({*map(self.command_of, (its.user, its.source))} - {None}) == 2
            and self.command_of(its.source) not in SHARED_BY_COMMANDS
        ]

    def circles(self) -> list[list[str]]:
        """The imports along each circle of siblings. A module stands for all that is inside it."""
        edges: defaultdict[Names, dict[Names, str]] = defaultdict(dict)
        for its in self.imports:
            for depth, (ours, theirs) in enumerate(zip(its.user, its.source, strict=False), start=1):
                if ours != theirs:
                    edges[its.user[:depth]].setdefault(its.source[:depth], its.shown)
                    break
        found = []
        while True:
            try:
                TopologicalSorter(edges).prepare()
                return found
            except CycleError as error:
                steps = pairwise(reversed(error.args[1]))
                found.append(sorted(edges[user].pop(source) for user, source in steps))


def layout_table(page: str) -> dict[str, set[str]]:
    """What each layer may import, from the rows under "May import"."""
    rows = page.partition("| May import |\n")[2].partition("\n\n")[0].splitlines()[1:]
    cells = [row.strip("| ").split("|") for row in rows]
    return {row[0].strip("`/ "): set(re.findall(r"`(\w+)`", row[-1])) for row in cells}


@pytest.fixture(scope="module")
def crate() -> Crate:
    return Crate(ROOT / "src")


@pytest.fixture(scope="module")
def table() -> dict[str, set[str]]:
    return layout_table((ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8"))


def test_the_table_has_a_row_for_each_layer_and_points_only_downwards(crate, table):
    assert set(table) == crate.layers()
    for index, layer in enumerate(table):
        assert table[layer] <= set(list(table)[index + 1 :]), layer


def test_each_layer_imports_only_what_the_table_allows(crate, table):
    assert not (found := crate.forbidden(table)), "\n".join(found)


def test_commands_do_not_import_each_other(crate):
    assert not (found := crate.between_commands()), "\n".join(found)


def test_no_siblings_import_each_other_in_a_circle(crate):
    assert not (found := crate.circles()), "\n\n".join(map("\n".join, found))


def made_up(folder: Path, files: dict[str, str]) -> Crate:
    for name, text in files.items():
        file = folder / "src" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    return Crate(folder / "src")


TWO_LAYERS = layout_table("| In | May import |\n|---|---|\n| `high/` | `low` |\n| `low/` | nothing |\n\nText.")


def with_low(folder: Path, low: str) -> Crate:
    high = "use crate::low::Low; pub struct High;"
    return made_up(folder, {"main.rs": "mod high; mod low;", "high.rs": high, "low.rs": f"{low}\npub struct Low;"})


@pytest.mark.parametrize(
    "low",
    [
        "use crate::high::High;",
        "use super::high::*;",
        "use crate::{\n    high::{self as up},\n};",
        "fn f<'a>(_: &'a str) { g('\"', \"//\", crate::high::High) }",
        "mod inner { use super::super::high::High; }",
        "#[cfg(test)] mod tests {} use crate::high::High;",
        "enum E { #[cfg(test)] A(u8), B(crate::high::High) }",
        "#[cfg(not(test))] use crate::high::High;",
    ],
)
def test_a_forbidden_import_is_caught(tmp_path, low):
    [found] = with_low(tmp_path, low).forbidden(TWO_LAYERS)
    assert found.startswith("src/low.rs: ")


@pytest.mark.parametrize(
    "low",
    [
        "// use crate::high::High;",
        'const TEXT: &str = r#"" crate::high::High"#;',
        "use other::high::High;",
        "use other::prelude::*; fn f() { Vec::new() }",
        "#[cfg(test)] mod tests { fn f() {} use crate::high::High; }",
        "#[cfg(test)] fn f() -> Result<u8, crate::high::High> { todo!() }",
    ],
)
def test_comments_strings_other_crates_and_tests_are_exempt(tmp_path, low):
    crate = with_low(tmp_path, low)
    assert crate.forbidden(TWO_LAYERS) == crate.circles() == []


def test_a_command_may_import_a_shared_file_but_not_another_command(tmp_path):
    files = {
        "main.rs": "mod commands;",
        "commands/mod.rs": "mod one; mod two; mod shared; use two::Two;",
        "commands/shared.rs": "pub struct Shared;",
        "commands/one/mod.rs": "use super::{Two, shared::Shared};",
        "commands/two/mod.rs": "pub struct Two;",
    }
    assert made_up(tmp_path, files).between_commands() == ["src/commands/one/mod.rs: super::Two"]


def test_a_command_may_import_a_shared_folder_but_not_the_other_way(tmp_path):
    files = {
        "main.rs": "mod commands;",
        "commands/mod.rs": "mod one; mod terraform;",
        "commands/one/mod.rs": "use super::terraform::State; pub struct One;",
        "commands/terraform/mod.rs": "use super::one::One; pub struct State;",
    }
    assert made_up(tmp_path, files).between_commands() == ["src/commands/terraform/mod.rs: super::one::One"]


@pytest.mark.parametrize("back", ["super::A", "crate::layer::A", "super::a::A", "super::Renamed", None])
def test_a_circle_is_caught_through_re_exports_and_folders(tmp_path, back):
    files = {
        "main.rs": "mod layer;",
        "layer/mod.rs": "mod a; mod b; mod c; pub use a::{A, A as Renamed}; pub use b::*; pub struct Parent;",
        "layer/a.rs": "use super::{B, Parent}; pub struct A;",
        "layer/b.rs": "pub struct B(super::c::deep::C);",
        "layer/c/mod.rs": "pub mod deep;",
        "layer/c/deep.rs": "pub struct C;" + (f"use {back.replace('super', 'super::super')};" if back else ""),
    }
    circles = [[step.partition(":")[0] for step in circle] for circle in made_up(tmp_path, files).circles()]
    assert circles == ([["src/layer/a.rs", "src/layer/b.rs", "src/layer/c/deep.rs"]] if back else [])
