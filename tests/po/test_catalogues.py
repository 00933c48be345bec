"""Every string that users see has a translation, with the same format, in every catalogue."""

import ctypes as c
import gettext
import itertools
import os
import subprocess
from pathlib import Path

import pytest

PO = Path(__file__).resolve().parents[2] / "po"
LANGUAGES = (PO / "LINGUAS").read_text().split()


def strings(*names):
    return tuple((name, c.c_char_p) for name in names)


class Choice(c.Structure):
    _fields_ = strings("name", "label")


class Param(c.Structure):
    _fields_ = (
        *strings("name", "label", "help"),
        ("type_and_unit", c.c_int * 2),
        ("numbers", c.c_double * 5),
        ("choices", c.POINTER(Choice)),
    )


class Filter(c.Structure):
    _fields_ = (
        *strings("name", "label", "summary", "help"),
        ("flags", c.c_int),
        ("params", c.POINTER(c.POINTER(Param))),
    )


def descriptor_strings():
    """Read from the library, so that a string which nobody marked is found too."""
    get = c.CDLL(os.environ["GPUBOX_TEST_LIBRARY"]).gpubox_filter_get
    get.restype = c.POINTER(Filter)
    for found in itertools.takewhile(bool, (get(c.c_size_t(i)) for i in itertools.count())):
        yield from (found[0].label, found[0].summary, found[0].help)
        for param in itertools.takewhile(bool, found[0].params):
            yield from (param[0].label, param[0].help)
            choices = itertools.takewhile(lambda choice: choice.name, param[0].choices or ())
            yield from (choice.label for choice in choices)


@pytest.fixture(scope="module")
def updated(tmp_path_factory):
    """The catalogues with exactly the source's strings. `po/update` fails if a format differs."""
    folder = tmp_path_factory.mktemp("po")
    subprocess.run([PO / "update", folder], check=True)
    return folder


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("kind", ["--untranslated", "--only-fuzzy"])
def test_every_marked_string_is_translated(updated, language, kind):
    missing = subprocess.check_output(["msgattrib", kind, updated / f"{language}.po"], text=True)
    assert not missing, f"run po/update, and translate these in po/{language}.po:\n{missing}"


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_descriptor_string_is_translated(updated, language):
    compiled = updated / f"{language}.mo"
    subprocess.run(["msgfmt", "-o", compiled, updated / f"{language}.po"], check=True)
    with compiled.open("rb") as file:
        catalogue = gettext.GNUTranslations(file)

    class Missing(gettext.NullTranslations):
        def gettext(self, message):
            return ""

    catalogue.add_fallback(Missing())
    texts = {text.decode() for text in descriptor_strings()}
    assert texts
    assert not {text for text in texts if not catalogue.gettext(text)}
