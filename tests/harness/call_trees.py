"""Generates C# programs in which the line and the verdict of every call are known.

Only verdicts that the JIT must give are used, never its estimates of profit.
"""
import random
from dataclasses import dataclass

CACHED = "noinline per IL/cached result"
IN_CATCH = "within catch region"
PRELUDE = """using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;
interface IShape { int Area(int x); }
class Square : IShape { public int Area(int x) => x; }
static class Program {
static IShape shape = new Square();
static int state;
static int Tiny(int x) => x + 1;
static int Tiny(long x) => (int)x;
static int Other(int x) => x * 3;
static int Same<T>(int x) => x;
[MethodImpl(NoInlining)] static int Never(int x) => x;
[MethodImpl(NoInlining)] static int Other(long x) => (int)x;
[MethodImpl(Synchronized)] static int Locked(int x) => x;
[MethodImpl(AggressiveInlining)]
static int Catches(int x) { try { return 100 / x; } catch (ArithmeticException) { return 0; } }
static int Large(int x) { """ + "state += x * state; " * 100 + """return x; }
static int Throws(int x) => throw null;"""


@dataclass(frozen=True)
class Leaf:
    call: str
    reasons: tuple = ()  # none: it is inlined
    dispatched: bool = False


LEAVES = [
    Leaf("Tiny(x)"), Leaf("Tiny(x)"), Leaf("Tiny((long)x)"), Leaf("Other(x)"),
    Leaf("Same<int>(x)"), Leaf("Same<string>(x)"),
    Leaf("Never(x)", (CACHED,)), Leaf("Other((long)x)", (CACHED,)),
    Leaf("Locked(x)", ("is synchronized", CACHED)),
    Leaf("Catches(x)", ("has exception handling", CACHED)),
    Leaf("Large(x)", ("too many il bytes", CACHED)),
    Leaf("(state == 77 ? Throws(x) : 0)", ("does not return",)),
    Leaf("shape.Area(x)", ("target not direct",), dispatched=True),
]


@dataclass(frozen=True)
class Call:
    line: int
    callee: object  # a Leaf, or the list of calls of a method that is always inlined
    needs: tuple  # of (parameter, value): the JIT folds the call away unless all hold
    in_catch: bool
    passes: dict


class Generator:
    """`source` is the program. expected(root) gives the decisions in one of `roots`."""

    def __init__(self, seed, roots):
        self._random = random.Random(seed)
        self._lines = PRELUDE.splitlines()
        self._helpers = {}
        self._callable = []
        for level in range(2):
            for number in range(5):
                self._add_helper(f"Helper{level}_{number}")
            self._callable = list(self._helpers)
        self.roots = {f"Root{number}": None for number in range(roots)}
        for name in self.roots:
            self.roots[name] = self._add_root(name)
        calls = " ".join(f"{name}(1);" for name in self.roots)
        self._lines += ["static void Main() { try { Run(); } catch (NullReferenceException) { } }",
                        f"static void Run() {{ {calls} }}", "}"]
        self.source = "\n".join(self._lines) + "\n"

    def _add_helper(self, name):
        self._lines += ["[MethodImpl(AggressiveInlining)]",
                        f"static int {name}<T>(int x, bool on) {{"]
        self._helpers[name] = self._block(2, 1, ("plain", "type", "flag"))
        self._lines.append("return x; }")

    def _add_root(self, name):
        # The JIT's budget for inlining grows with the root's size.
        self._lines.append(f"[MethodImpl(NoInlining)] static int {name}(int x) {{")
        self._lines.append("state ^= x & 0x100 & state; " * 30)
        calls = self._block(6, 2, ("plain", "loop", "switch", "catch", "finally"))
        self._lines.append("return x; }")
        return calls

    def _block(self, length, depth, forms, needs=(), in_catch=False):
        calls = []
        for _ in range(self._random.randint(1, length)):
            if depth > 0 and self._random.random() < 0.5:
                calls += self._compound(depth - 1, forms, needs, in_catch)
            else:
                calls.append(self._call(needs, in_catch))
        return calls

    def _compound(self, depth, forms, needs, in_catch):
        form = self._random.choice(forms)
        counter = f"i{len(self._lines)}"
        parts = {
            "plain": [("if (state > x) {", ()), ("} else {", ())],
            "type": [("if (typeof(T) == typeof(int)) {", (("T", "int"),)),
                     ("} else {", (("T", "long"),))],
            "flag": [("if (on) {", (("on", "true"),)), ("} else {", (("on", "false"),))],
            "loop": [(f"for (int {counter} = 0; {counter} < state % 2; {counter}++) {{", ())],
            "switch": [("switch (state) { case 1: {", ()), ("break; } case 2: {", ()),
                       ("break; } case 3: {", ())],
            "catch": [("try {", ()), ("} catch (FormatException) {", ())],
            "finally": [("try {", ()), ("} finally {", ())],
        }[form]
        calls = []
        for opening, condition in parts:
            self._lines.append(opening)
            catches = "catch" in opening
            # The JIT refuses only the calls directly in a handler, not those in a try within it.
            inner_forms = ("plain", "loop", "switch") if catches else forms
            calls += self._block(2, depth, inner_forms, needs + condition, in_catch or catches)
        self._lines.append("break; } }" if form == "switch" else "}")
        return calls

    def _call(self, needs, in_catch):
        passes = {}
        if self._callable and not in_catch and self._random.random() < 0.3:
            name = self._random.choice(self._callable)
            passes = {"T": self._random.choice(["int", "long"]),
                      "on": self._random.choice(["true", "false"])}
            callee, text = self._helpers[name], f"{name}<{passes['T']}>(x, {passes['on']})"
        else:
            callee = self._random.choice(LEAVES)
            text = callee.call
        self._lines.append(f"x ^= {text};")
        return Call(len(self._lines), callee, needs, in_catch, passes)

    def expected(self, root):
        """{the lines of the calls from the root down: the reasons allowed, or () if inlined}"""
        return dict(_walk(self.roots[root], {}, ()))


def _walk(calls, known, path):
    for call in calls:
        if any(known[name] != value for name, value in call.needs):
            continue
        here = (*path, call.line)
        if not isinstance(call.callee, Leaf):
            yield here, ()
            yield from _walk(call.callee, call.passes, here)
        elif call.in_catch and not call.callee.dispatched:
            yield here, (IN_CATCH, *call.callee.reasons)
        else:
            yield here, call.callee.reasons
