"""Each line must differ, and docs/from-gem.md must list its first word among the corrections."""

print("duration_seconds", match.duration_seconds)
print("duration_minutes", match.duration_minutes)
print("draft.team", [event.team for event in match.draft])
print("roshans.drops", [roshan.drops for roshan in match.roshans])
