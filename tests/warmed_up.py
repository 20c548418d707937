"""Imported once by the process that warm_start.py forks from. It does what each command would
otherwise do again: compiling the templates, the lexers and the records' validators."""

import gc
import importlib

from pygments.lexers import get_lexer_by_name

from missrate.cli.main import COMMANDS
from missrate.model.record import Record
from missrate.report.formats import html

for name in COMMANDS:
    importlib.import_module(f"missrate.cli.{name}")
templates = html._template().environment
for name in templates.list_templates(["html", "css"]):
    templates.get_template(name)
for language in ("c", "nasm"):
    get_lexer_by_name(language)
records = [Record]
for record in records:
    record.model_rebuild(raise_errors=False)
    records += record.__subclasses__()
# A fork that looked for garbage among all this would have to copy each page that holds some.
gc.freeze()
