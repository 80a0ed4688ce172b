"""Merges edits on the Variables sheet into the economy file's text."""

from typing import Any

import tomlkit

from oddsmith.economy.editing import section_at, set_value
from oddsmith.economy.pull.edited import FROM_ITEMS, EditedWorkbook
from oddsmith.economy.pull.merging import MergeBase, MergeOutcome, PullChanges, same, shown
from oddsmith.economy.settings import EconomySetting, settings_of
from oddsmith.economy.spec import EconomySpec
from oddsmith.economy.workbook.unsaved import shapes_of


def pulled_text(
    file: str,
    text: str,
    spec: EconomySpec,
    book: EditedWorkbook,
    merge_base: MergeBase,
    findings: PullChanges,
) -> str:
    document = tomlkit.parse(text)
    settings = {setting.key: setting for setting in settings_of(spec)}
    for key, cell in book.settings.items():
        place, edited = f"{file}, {key}", cell.edited
        if key not in settings:
            if not same(merge_base.pulled.get((key,), cell.written), edited):
                findings.left.append(
                    f"{place} is {shown(edited)} in the workbook, but the file no longer has it. "
                    "Enter it by hand if it is still wanted."
                )
            continue
        setting = settings[key]
        current = (
            FROM_ITEMS if setting.amount is None else setting.amount.variable or setting.amount
        )
        verdict = merge_base.verdict((key,), cell.written, edited, current)
        if verdict == MergeOutcome.CONFLICT:
            findings.conflict(place, shown(current), shown(edited))
        elif verdict == MergeOutcome.TAKE and edited == FROM_ITEMS:
            findings.left.append(f"{place} is a formula again. Remove the factor's range by hand.")
        elif verdict == MergeOutcome.TAKE:
            findings.changes.append(f"{place}: {shown(current)} → {shown(edited)}")
            merge_base.pulled[key,] = edited
            if setting.amount is None:
                _fix_range(document, setting, book, findings)
            set_value(document, setting.path, edited)
    shapes = shapes_of(spec)
    findings.left += [
        f"{file}, {key} is {saved} here, but {unsaved} in the workbook: that edit in the studio "
        "was never saved. Make it there again, or by hand, if it is still wanted."
        for key, (saved, unsaved) in book.unsaved_shapes.items()
        if shapes.get(key) == saved
    ]
    return tomlkit.dumps(document)


def _fix_range(
    document: Any, setting: EconomySetting, book: EditedWorkbook, findings: PullChanges
) -> None:
    """The file gives both ends of a range or neither, so one typed end fixes the other."""
    if "range" not in section_at(document, setting.path[:-2]):
        stem = setting.key.rpartition(".")[0]
        ends = [book.settings[f"{stem}.{end}"].number for end in ("low", "high")]
        set_value(document, setting.path[:-1], list(ends))
        findings.notes.append(f"{stem} is now fixed at both ends: {' to '.join(map(shown, ends))}.")
