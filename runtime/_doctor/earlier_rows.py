"""What a diagnosis has to do with the rows that the specs had already."""

from contextlib import suppress

from runtime._doctor.findings import Diagnosis
from runtime._doctor.outline import Outline
from runtime._doctor.spec_listing import listed, misses
from runtime._errors import ReplayError
from runtime._messages.recording import Recording
from runtime._spec.layers import Layers

_CODEC_SECTIONS = ("types", "encoders", "var_serializers", "containers", "fields")


def note_earlier_rows(diagnosis: Diagnosis, recording: Recording) -> None:
    """The doctor's rows outranked them in its trials, and will be of equal rank once saved."""
    layers = Layers(recording.layers.overlays)
    spec = layers.merged(recording.game, recording.build)
    for finding in (*diagnosis.rows, *diagnosis.guesses):
        if finding.answer is not None and (row := spec.own(finding.section).get(finding.name)):
            finding.replaces = row.origin
    built_in = Layers().merged(recording.game, recording.build)
    for finding in diagnosis.rows:
        is_known = finding.section == "fields" or finding.name in built_in[finding.section]
        finding.affects_older = is_known and finding.section != "limits"
    if not layers.overlays or (diagnosis.has_spec and not diagnosis.rows):
        return
    rows = [row for one in _CODEC_SECTIONS for row in listed(layers, recording.dialect, one)]
    with suppress(ReplayError):
        diagnosis.warnings += misses(rows, Outline(recording))
    origins = {row.origin for section in _CODEC_SECTIONS for row in spec.own(section).values()}
    if origins:
        diagnosis.warnings.append(
            f"The search began from the rows of {', '.join(sorted(origins))}. A wrong one can look "
            "like damage, or put the blame on another field: try without them too."
        )
