"""Imported once by the process that warm_start.py forks from. It does what each command would
otherwise do again: importing, and compiling the templates, the lexers and the records' validators."""

import gc
import importlib
import pkgutil
from pathlib import Path

from pygments.lexers import get_lexer_by_name

import missrate
from missrate.model.record import Record
from missrate.report.formats import html

modules = [module.name for module in pkgutil.walk_packages(missrate.__path__, "missrate.")]
modules.remove("missrate.__main__")
# These are imported only at the moment when a command needs them.
modules += ["elftools.elf.elffile", "pygments.formatters.html", "rich.console", "rich.progress"]
modules += ["pygments.styles.default"]
for name in modules:
    importlib.import_module(name)
templates = html._template().environment
for name in templates.list_templates(["html", "css"]):
    templates.get_template(name)
for language in ("c", "nasm"):
    get_lexer_by_name(language)
records = [Record]
for record in records:
    record.model_rebuild(raise_errors=False)
    records += record.__subclasses__()
# Python compiles regular expressions at their first use, and speeds up code that it has run.
for kind in ("run", "sweep"):
    html.render(missrate.load(Path(__file__).parent / "released" / kind).page)
# A fork that looked for garbage among all this would have to copy each page that holds some.
gc.freeze()
