"""Shows a daemon a load average of the test's choice, whatever else the machine is doing."""
from harness.child import run

SOURCE = """
#include <stdio.h>
int getloadavg(double *load, int count)
{
    FILE *file = fopen(PATH, "r");
    int found = fscanf(file, "%lf", load);
    fclose(file);
    return found;
}
"""


class HostLoad:
    def __init__(self, lab, load=0):
        self._file = lab.folder / "load"
        self.set(load)
        library = lab.folder / "load.so"
        run(["cc", "-shared", "-fPIC", f'-DPATH="{self._file}"', "-o", library, "-xc", "-"],
            input=SOURCE)
        # AddressSanitizer wants to be the first library.
        self.wrapper = ["env", f"LD_PRELOAD={library}", "ASAN_OPTIONS=verify_asan_link_order=0"]

    def set(self, load):
        self._file.write_text(str(load))
