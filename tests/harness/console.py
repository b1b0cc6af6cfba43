"""Follows a page of the manual: writes each file that it shows, and runs each command."""

import os
import re
import subprocess

BLOCK = re.compile(r"(?:^`([^`\n]+)`\n\n)?^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def follow(page, folder, lakelet):
    """Each command must print what the page shows, its errors after its results; `...` is any text."""
    environment = os.environ | {"PATH": f"{lakelet.parent}:{os.environ['PATH']}"}
    commands = status = 0
    for name, language, text in BLOCK.findall(page.read_text()):
        if name:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:] if language == "console" else []:
            command, _, shown = example.partition("\n")
            # Each command has a shell of its own, in which `$?` must still be the status of the command before.
            script = f"(exit {status}); {command}"
            outcome = subprocess.run(script, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
            status = outcome.returncode
            printed = outcome.stdout + outcome.stderr
            assert status == shown.startswith("error:"), printed
            assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL), printed
            commands += 1
    assert commands > 0
