"""A report while it is being built: edits, forms, mistakes, suggested bins and previews."""

from impulse.draft.checking import DraftCheck, DraftMistake
from impulse.draft.draft import ReportDraft
from impulse.draft.files import OverwriteError, ReportFolder
from impulse.draft.forms import FormField
from impulse.draft.kinds import EntityKind, entity_kinds
from impulse.draft.outline import DraftItem
from impulse.draft.preview import DraftPreview

__all__ = [
    "DraftCheck",
    "DraftItem",
    "DraftMistake",
    "DraftPreview",
    "EntityKind",
    "FormField",
    "OverwriteError",
    "ReportDraft",
    "ReportFolder",
    "entity_kinds",
]
