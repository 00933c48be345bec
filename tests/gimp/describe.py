"""Runs inside GIMP 3, and writes the files `procedures` and `operations` for listing.py."""

import re
from pathlib import Path

from gi.repository import Gegl, Gimp, GObject

STANDARD_ARGUMENTS = ["run-mode", "image", "drawables"]
TYPES = {
    "gint": "int",
    "gdouble": "double",
    "gboolean": "boolean",
    "gchararray": "string",
    "GimpLayer": "layer",
}


def describe(spec):
    default = spec.get_default_value()
    # GIMP's cache of plug-ins turns an empty default into none.
    if spec.value_type == GObject.TYPE_STRING:
        default = default or ""
    if spec.value_type.is_a(GObject.GEnum):
        values = sorted(type(default).__enum_values__.items())
        choices = " ".join(f"{value.value_nick}={number}" for number, value in values)
        return f"{spec.name} enum {default.value_nick} of {choices}"
    shown = f"{default:.15g}" if isinstance(default, float) else repr(default)
    line = f"{spec.name} {TYPES[spec.value_type.name]} {shown}"
    choices = isinstance(default, str) and re.search(r"\{ ([^{]*) \} \[[^[]*\]$", spec.get_blurb())
    return f"{line} of {choices[1]}".replace('"', "'") if choices else line


def list_procedures():
    pdb = Gimp.get_pdb()
    for name in sorted(pdb.query_procedures("^plug-in-gpubox-", *[".*"] * 7)):
        procedure = pdb.lookup_procedure(name)
        arguments = procedure.get_arguments()
        assert [spec.name for spec in arguments[:3]] == STANDARD_ARGUMENTS
        yield name
        yield from (f"  {describe(spec)}" for spec in arguments[3:])
        yield from (f"  returns {describe(spec)}" for spec in procedure.get_return_values())


def list_operations():
    Gegl.init(None)
    for name in sorted(name for name in Gegl.list_operations() if name.startswith("gpubox:")):
        yield name
        yield from (f"  {describe(spec)}" for spec in Gegl.Operation.list_properties(name))


def write():
    for name, lines in (("procedures", list_procedures()), ("operations", list_operations())):
        Path(name).write_text("".join(f"{line}\n" for line in lines))
