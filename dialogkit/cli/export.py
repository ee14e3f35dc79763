"""`dialogkit export`."""

import sys

from dialogkit.cli.common import WorkspaceOption


def export(what: str, workspace: WorkspaceOption = None) -> None:
    """Write the turns as JSON Lines.

    Example: dialogkit export turns
    """
    from dialogkit.corpus.formats.exporting import export_turns

    export_turns(workspace, sys.stdout.buffer)
