import json

# Each result's task, and what it puts on its page.
SHOWN = {
    "R1": ("Report", None),
    "R2": ("Inks", "overlay"),
    "R3": ("Inks", "overlay"),
    "R4": ("Inks", None),
    "R5": ("Inspect", "overlay"),
    "R6": ("Inspect", "pictures"),
    "R7": ("Show-through", "pictures"),
    "R8": ("Show-through", "pictures"),
    "R9": ("Writers", "overlay"),
    "R10": ("Writers", "overlay"),
    "R11": ("Writers", "overlay"),
    "R12": ("Writers", "overlay"),
    "R13": ("Codes", "overlay"),
    "R14": ("Report", "locked_levels"),
}


def test_each_result_is_shown_in_its_task_and_nothing_is_written(user, released):
    case, workspace = released / "case", user.window.workspace
    trail = (case / "audit.jsonl").read_bytes()
    user.open_case(case)
    for row, (label, (task, shows)) in enumerate(SHOWN.items()):
        user.call_up(row)
        panel, record = (
            workspace.panels[task],
            json.loads((case / "results" / label / "result.json").read_bytes()),
        )
        assert panel.isVisible(), label
        assert (panel.notice if task == "Report" else panel.finding).text() == record["finding"]
        assert workspace.current.cube.name == record["provenance"]["inputs"][0]["name"]
        assert shows is None or getattr(workspace.current, shows), label
    assert len(workspace.documents) == 10
    assert (case / "audit.jsonl").read_bytes() == trail
