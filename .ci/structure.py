"""Checks that crates, and the modules inside each, depend on one another in one direction.

Usage: python .ci/structure.py [REPOSITORY]
"""

import graphlib
import itertools
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

# A crate may depend only on those before it.
ORDER = [
    *("workers", "audio", "acoustics", "transcript", "learn", "evaluate"),
    *("tensor", "recognition", "networks", "dataset", "extract", "model", "study", "stats"),
    *("report", "web", "python"),
]
LARGEST_SHARE = 0.2

# Comments, raw strings, strings and characters are matched only to be passed over.
TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|b?r(\#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'"""
    r"|(?P<code>::|\w+|\S)",
    re.DOTALL,
)

Name = tuple[str, ...]


def without_tests(code: str) -> str:
    """Cuts each item marked `#[cfg(test)]` from code whose tokens are parted by spaces."""
    before, *marked = re.split(r"# \[ cfg \( (?:test|all \( test [^\]]*) \) \]", code, maxsplit=1)
    if not marked:
        return code
    depth = 0
    for mark in re.finditer(r"[][(){};]", marked[0]):
        depth += (mark[0] in "[({") - (mark[0] in "])}")
        if depth == 0 and mark[0] in ";}":
            return before + without_tests(marked[0][mark.end() :])
    return before


def flatten(tree: str) -> Iterator[tuple[str, Name]]:
    """Each name that a `use` brings in, with its path."""
    groups: list[Name] = [()]
    for text, mark in re.findall(r"([^{},]*)([{},]|$)", tree):
        written, _, alias = text.partition(" as ")
        path = groups[-1] + tuple(re.findall(r"\w+|\*", written))
        if mark == "{":
            groups.append(path)
        elif written.strip():
            path = path[:-1] if path[-1] == "self" else path
            yield alias.strip() or path[-1], path
        if mark == "}":
            groups.pop()


class Crate:
    """The modules that a `lib.rs` or `main.rs` declares, and what each of them refers to."""

    def __init__(self, entry: Path) -> None:
        self.files: dict[Name, Path] = {}
        self.imports: dict[Name, dict[str, Name]] = {}
        self.paths: dict[Name, list[Name]] = {}
        self.read((), entry, entry.parent)

    def read(self, module: Name, file: Path, folder: Path) -> None:
        tokens = (token["code"] for token in TOKEN.finditer(file.read_text("utf-8")))
        code = without_tests(" ".join(filter(None, tokens)))
        use = re.compile(r"\buse ([\w:][^;]*);")
        imports = [entry for tree in use.findall(code) for entry in flatten(tree)]
        inline = re.findall(r"\w+(?: :: \w+)+", use.sub("", code))
        self.files[module] = file
        self.imports[module] = dict(imports)
        self.paths[module] = [path for _, path in imports]
        self.paths[module] += [tuple(path.split(" :: ")) for path in inline]
        for child in re.findall(r"\bmod (\w+) ;", code):
            for source in (folder / f"{child}.rs", folder / child / "mod.rs"):
                if source.exists():
                    self.read((*module, child), source, folder / child)

    def resolve(self, module: Name, path: Name) -> Name:
        """The module that defines what `path` means in `module`, through any re-exports."""
        if not path:
            return module
        head, rest = path[0], path[1:]
        steps = {"crate": (), "super": module[:-1], "self": module}
        if head in steps:
            return self.resolve(steps[head], rest)
        # A function may share a module's name, so only the last segment can mean the import.
        imported = self.imports[module].get(head, (head,))
        is_child = (*module, head) in self.files
        if imported[0] != head and not (is_child and rest):
            return self.resolve(module, imported + rest)
        return self.resolve((*module, head), rest) if is_child else module

    def circles(self) -> Iterator[str]:
        """Circles of sibling modules, where a module answers for all those inside it."""
        edges: dict[Name, dict[Name, str]] = {}
        for module, paths in self.paths.items():
            for path in paths:
                target = self.resolve(module, path)
                for level, (one, other) in enumerate(zip(module, target, strict=False), 1):
                    if one != other:
                        reason = f"{self.files[module]} uses {'::'.join(path)}"
                        edges.setdefault(module[:level], {}).setdefault(target[:level], reason)
                        break
        while True:
            try:
                graphlib.TopologicalSorter(edges).prepare()
                return
            except graphlib.CycleError as error:
                steps = itertools.pairwise(reversed(error.args[1]))
                # Taking the circle's edges out lets the next one be found.
                yield "a circle of modules:" + "".join(
                    f"\n  {'::'.join(user)} -> {'::'.join(used)}: {edges[user].pop(used)}"
                    for user, used in steps
                )


def dependencies(manifest: Path) -> Iterator[str]:
    """The workspace's crates that a manifest names, for any purpose and platform."""
    package = tomllib.loads(manifest.read_text("utf-8"))
    for table in (package, *package.get("target", {}).values()):
        for kind in ("dependencies", "dev-dependencies", "build-dependencies"):
            yield from (name for name in table.get(kind, {}) if name.split("-")[0] == "phonara")


def problems(root: Path) -> Iterator[str]:
    lines = {}
    for manifest in sorted(root.glob("crates/*/Cargo.toml")):
        name = manifest.parent.name
        sources = manifest.parent.glob("src/**/*.rs")
        lines[name] = sum(source.read_bytes().count(b"\n") for source in sources)
        if name not in ORDER:
            yield f"crate `{name}` has no place in ORDER, in .ci/structure.py"
            continue
        allowed = [f"phonara-{earlier}" for earlier in ORDER[: ORDER.index(name)]]
        # The extension module wraps the root package, which gathers all the other crates.
        allowed += ["phonara"] if name == "python" else []
        for used in dependencies(manifest):
            if used not in allowed:
                yield f"crate `{name}` depends on `{used}`, which is not before it in ORDER"
    total = sum(lines.values())
    if not total:
        yield f"no source under {root / 'crates'}"
        return
    for name, count in lines.items():
        if count >= LARGEST_SHARE * total:
            share = f"{count} of {total} lines ({count / total:.1%})"
            yield f"crate `{name}` holds {share}, and must stay under {LARGEST_SHARE:.0%}"
    for folder in (*sorted(root.glob("crates/*/src")), root / "src"):
        for entry in (folder / "lib.rs", folder / "main.rs"):
            if entry.exists():
                yield from Crate(entry).circles()


if __name__ == "__main__":
    repository = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent
    sys.exit("\n".join(f"error: {problem}" for problem in problems(repository)) or 0)
