// The cases of test_remedies.py that need runtime async. See Remedies/Program.cs.
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Far
{
    public static int Count;

    [MethodImpl(NoInlining)]
    public static async Task<int> Away() { await Task.Yield(); return 0; }
}

static class Awaits
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static Task<int> Callee(int x) => x > 0 ? Task.FromResult(x) : Rare(x);

    [MethodImpl(NoInlining)]
    static async Task<int> Rare(int x) { await Task.Yield(); return x; }
#else
    [MethodImpl(AggressiveInlining)]
    static async Task<int> Callee(int x) { if (x <= 0) await Task.Yield(); return x; } // edit
#endif

    [MethodImpl(NoInlining)]
    public static async Task<int> Run(int x) => await Callee(x) + 1;
}

static class Weighed
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static Task<int> Callee(int x) => x > 0 ? Task.FromResult(x) : Rare(x);

    [MethodImpl(NoInlining)]
    static async Task<int> Rare(int x) { await Task.Yield(); return x; }
#else
    static async Task<int> Callee(int x) { if (x <= 0) await Task.Yield(); return x; } // edit
#endif

    [MethodImpl(NoInlining)]
    public static async Task<int> Run(int x) => await Callee(x) + 1;
}

static class AwaitsInTry
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static Task<int> Callee(int x) => x > 0 ? Task.FromResult(x) : Rare(x);

    [MethodImpl(NoInlining)]
    static async Task<int> Rare(int x) { try { return await Far.Away(); } finally { Far.Count++; } }
#else
    [MethodImpl(AggressiveInlining)]
    static async Task<int> Callee(int x)
    {
        try { return x > 0 ? x : await Far.Away(); } finally { Far.Count++; } // edit
    }
#endif

    [MethodImpl(NoInlining)]
    public static async Task<int> Run(int x) => await Callee(x) + 1;
}

static class CalledInTry
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static Task<int> Callee(int x) => x > 0 ? Task.FromResult(x) : Rare(x);

    [MethodImpl(NoInlining)]
    static async Task<int> Rare(int x) { await Task.Yield(); return x; }
#else
    [MethodImpl(AggressiveInlining)]
    static async Task<int> Callee(int x) { if (x <= 0) await Task.Yield(); return x; } // edit
#endif

    [MethodImpl(NoInlining)]
    public static async Task<int> Run(int x)
    {
        try { return await Callee(x) + 1; } catch (System.ArithmeticException) { return 0; }
    }
}

static class Program
{
    static void Main() =>
        Task.WaitAll(Awaits.Run(1), Weighed.Run(1), AwaitsInTry.Run(1), CalledInTry.Run(1));
}
