"""For scripts/screenshots: runs two versions of the demo, and photographs VS Code."""
import contextlib

from harness import dotnet, shop
from harness.daemon import Daemon
from harness.editors import CodeServer
from harness.lab import Lab
from harness.paths import ROOT
from page.screenshots import demo, deploy

LOOK = {"workbench.colorTheme": "Default Dark Modern", "editor.matchBrackets": "never",
        "editor.fontSize": 14, "editor.occurrencesHighlight": "off", "editor.hover.above": False,
        "editor.lightbulb.enabled": "off", "editor.renderLineHighlight": "none",
        "workbench.activityBar.location": "hidden", "editor.bracketPairColorization.enabled": False}

with contextlib.closing(Lab()) as lab:
    lab.service = "shop-demo"
    daemon = lab.adopt(Daemon(lab.db, "--include", lab.service, "--sample-hz", "499"))
    deploy(lab, daemon, demo(catching=False), "1.4.0").kill()
    deploy(lab, daemon, demo(catching=True), "1.5.0")
    workspace = lab.folder / "shop"
    dotnet.write_sources(workspace, shop.sources(shop.NEW))
    editor = CodeServer(lab, {**LOOK, "inlinewatch.url": daemon.url})
    editor.browse("screenshot.js", workspace, ROOT / "docs" / "vscode.png")
