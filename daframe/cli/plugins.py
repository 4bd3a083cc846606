"""`daframe plugins`: list the plugins, explain one, start a new one, or run one's contract tests."""

import argparse
import re
import sys
import textwrap
import traceback
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from string import Template

from daframe import registry
from daframe.cli import plugin_help
from daframe.errors import DaframeError, unknown
from daframe.files import write_text
from daframe.registry import KINDS, Plugin

TEMPLATES = Path(__file__).parent / "templates"
#: The kinds that are no config group, and how the default method's settings name one.
METHOD_SETTINGS = {
    "learner": "method.learners=[{}]",
    "aligner": "method.align=[moments,{}]",
    "quantifier": "method.quantifier={}",
    "refiner": "method.propagate={}",
}


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("daframe plugins", description="Without a command, list all plugins.")
    commands = parser.add_subparsers(dest="command")
    commands.add_parser("list", help="list names, settings and origins").add_argument("kind", nargs="?", choices=KINDS)
    show = commands.add_parser("show", help="explain a plugin and its settings")
    show.add_argument("name", metavar="NAME", help="a name, or KIND=NAME")
    new = commands.add_parser("new", help="write a working plugin to plugins/NAME.py")
    new.add_argument("kind", metavar="KIND", choices=KINDS, help=", ".join(KINDS))
    new.add_argument("name", metavar="NAME")
    check = commands.add_parser("check", help="run a plugin's contract tests")
    check.add_argument("name", metavar="NAME", help="a name, or KIND=NAME")
    check.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="settings to build it with")
    args = parser.parse_args(["list", *argv] if not argv or argv[0] in KINDS else argv)
    if args.command == "show":
        print("\n\n\n".join(map(plugin_help.explanation, _named(args.name))))
        return 0
    if args.command == "new":
        return _new(args.kind, args.name)
    if args.command == "check":
        return _check(args.name, args.settings)
    return _list([args.kind] if args.kind else list(KINDS))


def _list(kinds: list[str]) -> int:
    clashes = []
    for kind in kinds:
        print(kind)
        plugins = registry.plugins(kind)
        for plugin in plugins:
            purpose = plugin_help.docstring(plugin.cls).partition("\n")[0]
            print(f"  {plugin_help.heading(plugin)}  {purpose}".rstrip())
            if settings := "  ".join(plugin_help.defaults(plugin)):
                print(textwrap.fill(settings, 110, initial_indent=" " * 6, subsequent_indent=" " * 6))
        clashes += [(kind, name) for name, count in Counter(plugin.name for plugin in plugins).items() if count > 1]
    for where, why in registry.broken().items():
        print(f"daframe: {where} failed to load: {why}", file=sys.stderr)
    for clash in clashes:
        registry.get(*clash)  # Raises the error that names both.
    return 0


def _named(spec: str) -> list[Plugin]:
    """The plugin `KIND=NAME`, or that of each kind which has a `NAME`."""
    kind, _, name = spec.rpartition("=")
    if kind:
        return [registry.get(kind, name)]
    every = [plugin for kind in KINDS for plugin in registry.plugins(kind)]
    kinds = dict.fromkeys(plugin.kind for plugin in every if plugin.name == name)
    if not kinds:
        broken = (f"{where} failed to load: {why}." for where, why in registry.broken().items())
        raise DaframeError(" ".join([*broken, str(unknown("plugin", name, sorted({p.name for p in every})))]))
    return [registry.get(kind, name) for kind in kinds]


def _new(kind: str, name: str) -> int:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or name in ("null", "true", "false", "inf", "nan"):
        raise DaframeError(f"{name!r} can't be a plugin's name. Use lower-case letters, digits and _, as in my_{kind}.")
    for plugin in registry.plugins(kind):
        if plugin.name == name:
            raise DaframeError(f"{kind}={name} already exists ({plugin.origin}). Choose another name.")
    path = Path("plugins", f"{name}.py")
    if path.exists():
        raise DaframeError(f"{path} already exists. Choose another name.")
    cls = name.title().replace("_", "") + kind.title()
    path.parent.mkdir(exist_ok=True)
    template = Template((TEMPLATES / f"{kind}.txt").read_text(encoding="utf-8"))
    write_text(path, template.substitute(name=name, cls=cls))
    print(f"Wrote {path}. Edit it, then:\n  daframe plugins check {name}\n  daframe {overrides_for(kind, name)}")
    return 0


def overrides_for(kind: str, name: str) -> str:
    """The overrides of a run that uses the plugin."""
    if kind in METHOD_SETTINGS:
        return METHOD_SETTINGS[kind].format(name)
    if kind in registry.METHOD_PARTS:
        return f"method=sf_pairs {kind}={name}"
    if kind == "study":
        return f"-m seed=0,1 study={name}"
    return f"{kind}={name}"


def _check(spec: str, lines: list[str]) -> int:
    from daframe.config.overrides import split, value_of
    from daframe.testing import ContractError, Subject, checks

    failures = 0
    for plugin in _named(spec):
        kind, name = plugin.kind, plugin.name
        settings = {key.removeprefix(f"{kind}."): value_of(text) for key, text in split(lines)[0].items()}
        subject = Subject(kind, name, **settings)
        print(f"{kind}={name} ({subject.plugin.origin})")
        for check in checks(kind):
            try:
                check(subject)
                print(f"  passed  {check.__doc__}")
            except Exception as error:
                failures += 1
                why = str(error) if isinstance(error, ContractError | DaframeError) else traceback.format_exc()
                print(f"  FAILED  {check.__doc__}\n{textwrap.indent(why.rstrip(), ' ' * 10)}")
    return int(failures > 0)
