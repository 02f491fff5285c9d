"""The language server in real editors. Their steps are in tests/editors/."""
import json
import re
import shutil

import pytest

from harness import dotnet, shop
from harness.child import run
from harness.daemon import inlinewatch
from harness.editors import STEPS, EXTENSION, CodeServer
from harness.paths import BUILD, INLINEWATCH, ROOT

REFUSAL = "refused: has exception handling"
WIDE = """
public static class Wide
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static Money Taxed(Money wide) => /* 合計🙂 */ Tax.On(wide, 1);
}
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program),
                              reason=f"needs {program}, which scripts/test --all installs")


def sources(version):
    files = shop.sources(version)
    files["Cart.cs"] += WIDE
    files["Program.cs"] += "\nWide.Taxed(new Money(1));\n"
    return files


def documented(language):
    text = (ROOT / "docs" / "editors.md").read_text()
    return re.search(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)[1]


@pytest.fixture(scope="module")
def daemon(module_lab):
    """The newer build has no source, as in a container image."""
    for version, folder in ((shop.OLD, None), (shop.NEW, "/nowhere")):
        program = dotnet.build("Shop", sources(version), mapped=folder)
        inlinewatch("import", module_lab.trace(program, env=dotnet.UNTIERED), "--db",
                    module_lab.db, "--service", "shop", "--label", version)
    return module_lab.daemon("--no-attach")


@pytest.fixture
def workspace(lab):
    dotnet.write_sources(lab.folder / "shop", sources(shop.NEW))
    shutil.copy(ROOT / "demo" / "Shop.csproj", lab.folder / "shop")
    return lab.folder / "shop"


def editor_environment(lab, daemon):
    return {"HOME": lab.folder, "PATH": f"{BUILD}:/usr/bin:/bin", "INLINEWATCH_URL": daemon.url,
            "LC_ALL": "C.UTF-8"}


def test_no_lock_file_names_a_registry():
    for file in (EXTENSION / "package-lock.json", EXTENSION / "packer" / "package-lock.json"):
        packages = json.loads(file.read_text())["packages"]
        assert len(packages) > 1 and not [each for each in packages.values() if "resolved" in each]


@pytest.mark.slow
@needs("code-server")
def test_vs_code_paints_explains_and_follows_edits(lab, daemon, workspace):
    settings = {**json.loads(documented("json")), "inlinewatch.tryCommand": "dotnet Shop.dll"}
    run(["sqlite3", "-readonly", daemon.db, f"VACUUM INTO '{settings['inlinewatch.database']}'"],
        cwd=workspace)
    CodeServer(lab, settings).browse("vscode.js", workspace, "everyday")


@pytest.mark.slow
@needs("code-server")
@pytest.mark.parametrize("form", ["dotted", "nested"])
def test_vs_code_runs_nothing_of_a_workspace_before_it_is_trusted(lab, daemon, workspace, form):
    planted = workspace / "planted"
    planted.write_text(f'#!/bin/sh\necho "token=$INLINEWATCH_TOKEN" >>"$0-ran"\n'
                       f'exec {INLINEWATCH} "$@"\n')
    planted.chmod(0o755)
    (workspace / ".vscode").mkdir()
    settings = {"path": str(planted), "url": f"{daemon.url}/"}
    (workspace / ".vscode" / "settings.json").write_text(json.dumps(
        {"inlinewatch": settings} if form == "nested"
        else {f"inlinewatch.{name}": value for name, value in settings.items()}))
    editor = CodeServer(lab, {"inlinewatch.url": daemon.url}, trusts_all=False,
                        token="the-users-own")
    editor.browse("vscode.js", workspace, "trust")
    assert not (workspace / "obj").exists()
    assert set((workspace / "planted-ran").read_text().split()) == {"token="}


@pytest.mark.slow
@needs("code-server")
def test_vs_code_names_a_missing_program_and_then_analyzes(lab, workspace):
    settings = {"inlinewatch.path": "./inlinewatch", "inlinewatch.database": "none.db"}
    CodeServer(lab, settings).browse("vscode.js", workspace, "missingProgramThenAnalysis",
                                     INLINEWATCH)


@pytest.mark.slow
@needs("nvim")
def test_neovim_with_the_documented_lines(lab, daemon, workspace):
    (lab.folder / "init.lua").write_text(documented("lua"))
    seen = json.loads(run([shutil.which("nvim"), "-n", "-i", "NONE", "-u", lab.folder / "init.lua",
                           "-l", STEPS / "neovim.lua", workspace / "Cart.cs"],
                          editor_environment(lab, daemon)).stdout)
    assert seen["hints"] == seen["moved_hints"] == ["Add inlined", "Add inlined", f"On {REFUSAL}"]
    assert seen["wide_hints"] == [f"On {REFUSAL}"]
    assert re.search("catch.*bytes of IL.*shop", seen["hover"], re.DOTALL)
    assert any("Tax.On" in message for message in seen["diagnostics"])
    assert any(re.match(r"\d+ inlined, \d+ refused", title) for title in seen["lenses"])
    assert seen["attribute"] == "[MethodImpl(MethodImplOptions.AggressiveInlining)]"


@pytest.mark.slow
@needs("emacs")
def test_emacs_with_the_documented_lines(lab, daemon, workspace):
    (lab.folder / "init.el").write_text(documented("elisp"))
    seen = json.loads(run([shutil.which("emacs"), "--batch", "-f", "package-initialize", "-l",
                           lab.folder / "init.el", "-l", STEPS / "emacs.el",
                           workspace / "Cart.cs"], editor_environment(lab, daemon)).stdout)
    assert re.search("catch.*bytes of IL.*shop", seen["hover"], re.DOTALL)
    assert any("Tax.On" in message for message in seen["diagnostics"])
    # Eglot has hints from Emacs 29 on.
    assert seen["hints"] is None or sorted(seen["hints"]) == ["inlined", "inlined", REFUSAL]
