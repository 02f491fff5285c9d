"""Workloads on real NuGet libraries, of a second or two each: bench/programs/Libraries."""
from pathlib import Path

from harness import dotnet

PACKAGES = (("SharpZipLib", "1.4.2"), ("AngleSharp", "1.10.5"), ("HtmlAgilityPack", "1.13.1"),
            ("Markdig", "1.6.0"), ("Newtonsoft.Json", "13.0.4"), ("YamlDotNet", "18.1.0"),
            ("Jint", "4.16.0"), ("BouncyCastle.Cryptography", "2.7.0"))
# The assembly that each workload exercises, for --own.
ASSEMBLIES = {
    "inflater": "ICSharpCode.SharpZipLib",
    "inflater-binary": "ICSharpCode.SharpZipLib",
    "inflater-base64": "ICSharpCode.SharpZipLib",
    "deflater": "ICSharpCode.SharpZipLib",
    "anglesharp": "AngleSharp",
    "agilitypack": "HtmlAgilityPack",
    "markdig": "Markdig",
    "json": "Newtonsoft.Json",
    "yaml": "YamlDotNet",
    "jint": "Jint",
    "twofish": "BouncyCastle.Cryptography",
}


def command(workload):
    source = Path(__file__).parent / "programs" / "Libraries" / "Program.cs"
    program = dotnet.publish("Libraries", {source.name: source.read_text()}, packages=PACKAGES)
    return program.command(workload)
