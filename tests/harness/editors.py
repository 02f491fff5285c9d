"""A real VS Code, as code-server on loopback, with the extension as `make vsix` packs it."""
import hashlib
import json
import os
import secrets
import shutil
from pathlib import Path

from harness.child import Child, run
from harness.paths import INLINEWATCH, ROOT, cached

EXTENSION = ROOT / "editors" / "vscode"
STEPS = ROOT / "tests" / "editors"
QUIET = {
    "telemetry.telemetryLevel": "off", "update.mode": "none", "extensions.autoUpdate": False,
    "extensions.autoCheckUpdates": False, "extensions.ignoreRecommendations": True,
    "workbench.enableExperiments": False, "workbench.startupEditor": "none",
    "workbench.tips.enabled": False, "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True, "git.enabled": False, "files.autoSave": "off",
    "editor.minimap.enabled": False, "editor.stickyScroll.enabled": False,
    "security.workspace.trust.startupPrompt": "never"}


def vsix():
    files = sorted(file for file in EXTENSION.rglob("*")
                   if file.is_file() and "node_modules" not in file.parts)
    script = ROOT / "scripts" / "build-vsix"
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in (*files, script))).hexdigest()
    folder = cached(f"vsix-{digest[:16]}", lambda to: run([script, to, "1.0.0"], seconds=900))
    return folder / "inlinewatch-1.0.0.vsix"


class CodeServer:
    """It has a home of its own, no marketplace, and a password that only this test knows."""

    def __init__(self, lab, settings, trusts_all=True, token=None):
        home = lab.folder / "code-server"
        (home / "data" / "User").mkdir(parents=True, mode=0o700)
        (home / "data" / "User" / "settings.json").write_text(json.dumps(
            {**QUIET, "inlinewatch.path": str(INLINEWATCH), **settings}))
        self._password = secrets.token_hex(16)
        program = Path(shutil.which("code-server"))
        # Its extensions do not start under an older Node.js than the one beside it.
        env = {"PATH": f"{program.parent}:{os.environ['PATH']}",
               "HOME": home, "XDG_CONFIG_HOME": None, "XDG_DATA_HOME": None,
               "INLINEWATCH_TOKEN": token,
               "EXTENSIONS_GALLERY": "{}", "PASSWORD": self._password, "TMPDIR": lab.temporary}
        command = [program, "--disable-telemetry", "--disable-update-check",
                   "--user-data-dir", home / "data", "--extensions-dir", home / "extensions"]
        run([*command, "--install-extension", vsix()], env)
        server = lab.adopt(Child([*command, "--bind-addr", "127.0.0.1:0", "--disable-proxy",
                                  *["--disable-workspace-trust"] * trusts_all], env))
        self.url = server.expect(r"listening on (http://127\.0\.0\.1:\d+)/")[1]

    def browse(self, script, workspace, *arguments):
        """Runs a script of tests/editors/, which finds its surroundings in the environment."""
        run(["node", STEPS / script, *arguments], {
            "EDITOR_URL": self.url, "EDITOR_PASSWORD": self._password,
            "EDITOR_WORKSPACE": workspace}, seconds=600)
