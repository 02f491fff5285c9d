// The obstacle is in the callee.
static class Unprofitable
{
    [MethodImpl(ForcedAfter)]
    static int Callee(int x) { /* 5 STATEMENTS */ return x; } // edit

    static int Run(int x) => Callee(x) + 1;
}

static class Branchy
{
    [MethodImpl(ForcedAfter)]
    static int Callee(int x) { /* 6 BRANCHES */ return x; } // edit

    static int Run(int x)
    {
        for (int i = 0; i < 9; i++)
            x += Callee(x);
        return x;
    }
}

static class DeepStack
{
    [MethodImpl(NoInlining)]
    static int Sum(/* 20 PARAMETERS */) => 0;

    [MethodImpl(ForcedAfter)]
    static int Callee(int x) => Sum(/* 20 ARGUMENTS */); // edit

    static int Run(int x) => Callee(x) + 1;
}

static class ReadsStaticStruct
{
    static Guid id;

    [MethodImpl(ForcedAfter)]
    static Guid Callee() => id; // edit

    static int Run(int x) => Callee().GetHashCode();
}

static class Large
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) => x > 0 ? x : Rare(x);

    [MethodImpl(NoInlining)]
    static int Rare(int x) { /* 12 STATEMENTS */ return x; }
#else
    static int Callee(int x) { if (x > 0) return x; /* 12 STATEMENTS */ return x; } // edit
#endif

    static int Run(int x) => Callee(x) + 1;
}

static class LargeWithoutRarePaths
{
    [MethodImpl(ForcedAfter)]
    static int Callee(int x) { /* 90 STATEMENTS */ return x; } // edit

    static int Run(int x) => Callee(x) + 1;
}

static class Catches
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) => x > 0 ? 100 / x : Rare(x);

    [MethodImpl(NoInlining)]
    static int Rare(int x) { try { return 100 / x; } catch (ArithmeticException) { return 0; } }
#else
    static int Callee(int x) { try { return 100 / x; } catch (SystemException) { return 0; } } // edit
#endif

    static int Run(int x) => Callee(x) + 1;
}

static class FinallyMoved
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) => x > 0 ? x : Rare(x);

    [MethodImpl(NoInlining)]
    static int Rare(int x) { try { return 100 / x; } finally { Zero = 0; } }
#else
    static int Callee(int x) { try { return 100 / x; } finally { Zero = 0; } } // edit
#endif

    static int Run(int x) => Callee(x) + 1;
}

static class FinallyForced
{
    [MethodImpl(ForcedAfter)]
    static int Callee(int x) { try { return 100 / x; } finally { /* 4 STATEMENTS */ } } // edit

    static int Run(int x) => Callee(x) + 1;
}

static class FilterMoved
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) => x > 0 ? x : Rare(x);

    [MethodImpl(NoInlining)]
    static int Rare(int x) { try { return 100 / x; } catch when (Zero > 0) { return 0; } }
#else
    static int Callee(int x) { try { return 100 / x; } catch when (Zero > 0) { return 0; } } // edit
#endif

    static int Run(int x) => Callee(x) + 1;
}

static class FilterForced
{
    [MethodImpl(ForcedAfter)]
    static int Callee(int x)
    {
        try { return 100 / x; } // edit
        catch (ArithmeticException) when (Zero > 0) { /* 2 STATEMENTS */ return x; }
    }

    static int Run(int x) => Callee(x) + 1;
}

static class FilterRethrows
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) => x > 0 ? x : Rare(x);

    [MethodImpl(NoInlining)]
    static int Rare(int x) { try { return 100 / x; } catch when (Zero > 0) { throw; } }
#else
    static int Callee(int x) { try { return 100 / x; } catch when (Zero > 0) { throw; } } // edit
#endif

    static int Run(int x) => Callee(x) + 1;
}

static class Locks
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) => x + Zero;

    static int Run(int x) { lock (typeof(Locks)) return Callee(x) + 1; }
#else
    [MethodImpl(Synchronized)]
    static int Callee(int x) => x + Zero; // edit

    static int Run(int x) => Callee(x) + 1;
#endif
}

static class Forbidden
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
#else
    [MethodImpl(NoInlining)]
#endif
    static int Callee(int x) => x + Zero; // edit

    static int Run(int x) => Callee(x) + 1;
}

static class Unoptimised
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
#else
    [MethodImpl(NoOptimization)]
#endif
    static int Callee(int x) => x + Zero; // edit

    static int Run(int x) => Callee(x) + 1;
}

static class EagerlyOptimised
{
    [MethodImpl(AggressiveOptimization | ForcedAfter)]
    static int Callee(int x) { /* 5 STATEMENTS */ return x; } // edit

    static int Run(int x) => Callee(x) + 1;
}

static class LargeBuffer
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x, Span<int> buffer) => buffer[x];

    static int Run(int x) => Callee(x, stackalloc int[64]) + 1;
#else
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) { Span<int> buffer = stackalloc int[64]; return buffer[x]; } // edit

    static int Run(int x) => Callee(x) + 1;
#endif
}

static class WeighedBuffer
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x, Span<int> buffer) { /* 4 STATEMENTS */ return buffer[x & 1]; }

    static int Run(int x) => Callee(x, stackalloc int[x + 1]) + 1;
#else
    static int Callee(int x)
    {
        Span<int> buffer = stackalloc int[x + 1]; // edit
        /* 4 STATEMENTS */
        return buffer[x & 1];
    }

    static int Run(int x) => Callee(x) + 1;
#endif
}

static class VariableBuffer
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static int Callee(Span<int> buffer) => buffer[0];

    static int Run(int x) => Callee(stackalloc int[x]) + 1;
#else
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) { Span<int> buffer = stackalloc int[x]; return buffer[0]; } // edit

    static int Run(int x) => Callee(x) + 1;
#endif
}

static class BufferInLoop
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static int Callee(Span<int> buffer) => buffer[0];

    static int Run(int x)
    {
        Span<int> buffer = stackalloc int[2];
        for (int i = 0; i < 9; i++)
            x += Callee(buffer);
        return x;
    }
#else
    [MethodImpl(AggressiveInlining)]
    static int Callee() { Span<int> buffer = stackalloc int[2]; return buffer[0]; } // edit

    static int Run(int x)
    {
        for (int i = 0; i < 9; i++)
            x += Callee();
        return x;
    }
#endif
}

static class ManyArguments
{
#if AFTER
    record struct Arguments(/* 33 PARAMETERS */);

    [MethodImpl(AggressiveInlining)]
    static int Callee(in Arguments all) => all.p0 + all.p32;

    static int Run(int x) => Callee(new() { p0 = x, p32 = x }) + 1;
#else
    [MethodImpl(AggressiveInlining)]
    static int Callee(/* 33 PARAMETERS */) => p0 + p32; // edit

    static int Run(int x) => Callee(/* 33 ARGUMENTS */) + 1;
#endif
}

static class ManyLocals
{
#if AFTER
    [MethodImpl(AggressiveInlining)]
    static int Half(int x) { /* 20 LOCALS */ return x; }

    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) { /* 20 LOCALS */ return Half(x); }
#else
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) { /* 40 LOCALS */ return x; } // edit
#endif

    static int Run(int x) => Callee(x) + 1;
}
