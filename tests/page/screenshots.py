"""For scripts/screenshots: runs two versions of the demo, and photographs the page."""
import sys

from harness import dotnet
from harness.child import run
from harness.daemon import Daemon
from harness.lab import Lab
from harness.paths import ROOT
from harness.waiting import wait_for

SAMPLES_WANTED = 100


def demo(catching):
    sources = {file.name: file.read_text() for file in sorted((ROOT / "demo").glob("*.cs"))}
    if not catching:
        cart = sources["Cart.cs"]
        start = cart.index("        try\n")
        end = cart.index("    }\n}\n\npublic static class Audit")
        sources["Cart.cs"] = (
            cart[:start] + "        return new Money(price.Cents * percent / 100);\n" + cart[end:])
    return dotnet.build("Shop", sources)


def deploy(lab, daemon, program, label):
    child = lab.start(program, env={"INLINEWATCH_BUILD": label})
    build = daemon.wait_for_process(child.pid)["build"]
    daemon.wait_for_items("/v1/compilations", pid=child.pid, root="Cart.Total", tier="tier1")
    if any(feature["enabled"] and "sampl" in feature["name"]
           for feature in daemon.get("/v1/status")["features"]):
        wait_for(lambda: (daemon.items("/v1/builds", build=build)[0]["cpu_samples"] or 0)
                 >= SAMPLES_WANTED, "CPU samples")
    return child


def main():
    lab = Lab()
    lab.service = "shop-demo"
    try:
        daemon = lab.adopt(Daemon(lab.db, "--include", lab.service, "--sample-hz", "499"))
        deploy(lab, daemon, demo(catching=False), "1.4.0").kill()
        deploy(lab, daemon, demo(catching=True), "1.5.0")
        run(["node", ROOT / "tests" / "page" / "screenshots.js", daemon.url,
             ROOT / "docs" / "method.png", *sys.argv[1:]])
    finally:
        lab.close()


if __name__ == "__main__":
    main()
