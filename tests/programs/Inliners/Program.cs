// Each method that Main calls gets final code of its own, because Main inlines nothing.
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

class Gaps
{
    static int Twice(int x) => 2 * x;

    static int Alone(int x) => Twice(x) + 1;
    static int Direct(int x) => Twice(x) + 2;
    static int Deep(int x) => Twice(x) + 3;
    static int Between(int x) => Deep(x) + 1;
    static int Shielded(int x) => Twice(x) + 4;
    static int Catching(int x) { try { return Twice(x) / x; } catch { return Shielded(x); } }
    static int Recursive(int x) => x > 0 ? Recursive(x - 1) : Twice(x);
    public virtual int Overridable(int x) => Twice(x) + 5;

    [MethodImpl(NoInlining)]
    static int Unseen(int x) => Direct(x) + Between(x) + Catching(x);

    [MethodImpl(NoOptimization)]
    static void Main() => _ = Alone(1) + Direct(1) + Deep(1) + Between(1) + Shielded(1)
        + Catching(1) + Recursive(1) + new Gaps().Overridable(1);
}
