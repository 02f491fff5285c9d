"""Input that crashes whoever stores it. The fault is in a preloaded library, not in the product."""
import hashlib

from harness import dotnet
from harness.child import run
from harness.paths import PROGRAMS, cached

LIBRARY = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static int overflow_the_stack(int depth)
{
    return overflow_the_stack(depth + 1) + 1;
}

int sqlite3_bind_text(void *statement, int index, const char *text, int size, void *release)
{
    static int (*real)(void *, int, const char *, int, void *);

    if (text && strstr(text, WORD) && gettid() == getpid())
        abort(); /* the main thread's stack may have no limit */
    if (text && strstr(text, WORD))
        overflow_the_stack(0);
    if (!real)
        real = dlsym(RTLD_NEXT, "sqlite3_bind_text");
    return real(statement, index, text, size, release);
}

__attribute__((constructor)) static void leave_no_core(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
}
"""


def vulnerable(word="Poison"):
    """The environment of a daemon or command that crashes on the word.

    A daemon also stores the names of processes that it leaves out. So test files, which run side
    by side, each need a word of their own.
    """
    source = f'#define WORD "{word}"{LIBRARY}'

    def make(folder):
        run(["cc", "-O0", "-shared", "-fPIC", "-o", folder / "poison.so", "-xc", "-"], input=source)

    digest = hashlib.sha256(source.encode()).hexdigest()[:16]
    return {"LD_PRELOAD": cached(f"poison-{digest}", make) / "poison.so"}


def poisonous(word="Poison"):
    """tests/programs/watched, with a type of that name, which is stored as soon as it is met."""
    source = (PROGRAMS / "watched" / "Watched.cs").read_text()
    return dotnet.build("watched", {"Watched.cs": source.replace("Watched", word)})
