import runtime.decode as decode
from runtime._tools.serve.blob import NEEDED_FIELDS, blob_of
from tests.support.scripted import parsed, scripted


def test_the_needed_fields_give_the_blob_of_the_whole_match():
    partial = decode.parse(scripted("all_pick").path, only=NEEDED_FIELDS)
    assert blob_of(partial.to_opendota()) == blob_of(parsed("all_pick").to_opendota())
