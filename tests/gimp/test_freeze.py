"""The names, types, order and defaults that scripts and files depend on. One listing of procedures
serves both versions of GIMP. After a change that its heading allows, add the lines that differ."""

import os

import listing
from host import MAJOR


def test_gimp_offers_what_the_listings_say(gimp, tmp_path, profile):
    if MAJOR == 2:
        assert listing.ask_gimp2(gimp) == listing.read("procedures")
        return
    procedures, operations = listing.ask_gimp3(tmp_path, profile)
    assert procedures == listing.read("procedures")
    assert operations == (listing.read("operations") if "GPUBOX_TEST_GEGL" in os.environ else [])
