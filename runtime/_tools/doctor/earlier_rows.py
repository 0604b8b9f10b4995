"""The relation of a diagnosis to the rows that the specs already had."""

from contextlib import suppress

from runtime._core.records.reader import ReplayReader
from runtime._core.schema.rules import CODEC_SECTIONS
from runtime._core.spec.layers import Layers
from runtime._errors import ReplayError
from runtime._tools.doctor.findings import Diagnosis
from runtime._tools.doctor.outline import Outline
from runtime._tools.doctor.spec_listing import listed, misses

_CODEC_SECTIONS = (*CODEC_SECTIONS, "containers")


def note_earlier_rows(diagnosis: Diagnosis, replay_reader: ReplayReader) -> None:
    """Note the rows that the findings conflict with, once they are saved at equal rank."""
    layers = Layers(replay_reader.layers.overlays)
    spec = layers.merged(replay_reader.game, replay_reader.build)
    for finding in (*diagnosis.rows, *diagnosis.guesses):
        if finding.answer is not None and (row := spec.own(finding.section).get(finding.name)):
            finding.replaces = row.origin
    built_in = Layers().merged(replay_reader.game, replay_reader.build)
    for finding in diagnosis.rows:
        is_known = finding.section == "fields" or finding.name in built_in[finding.section]
        finding.affects_older = is_known and finding.section != "limits"
    if not layers.overlays or (diagnosis.has_spec and not diagnosis.rows):
        return
    rows = [row for one in _CODEC_SECTIONS for row in listed(layers, replay_reader.game_spec, one)]
    with suppress(ReplayError):
        diagnosis.warnings += misses(rows, Outline(replay_reader))
    origins = {row.origin for section in _CODEC_SECTIONS for row in spec.own(section).values()}
    if origins:
        diagnosis.warnings.append(
            f"The search began from the rows of {', '.join(sorted(origins))}. A wrong one can look "
            "like damage, or put the blame on another field: try without them too."
        )
