// The root has no room left.
static class OneUnforcedLink
{
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) { /* 4 STATEMENTS */ return x; }

    [MethodImpl(AggressiveInlining)]
    static int Caller(int x) { /* 40 CALLS TO Callee */ return x; }

    [MethodImpl(ForcedAfter)]
    static int Link(int x) => Caller(x) + 1; // edit

    // This one is large, forced and inlined first, and yet it spends none of the budget.
    [MethodImpl(AggressiveInlining)]
    static int Earlier(int x) { /* 90 STATEMENTS */ return x; }

    static int Run(int x) => Earlier(x) + Link(x);
}

static class TwoUnforcedLinks
{
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) { /* 4 STATEMENTS */ return x; }

    [MethodImpl(AggressiveInlining)]
    static int Caller(int x) { /* 40 CALLS TO Callee */ return x; }

    [MethodImpl(ForcedAfter)]
    static int Inner(int x) => Caller(x) + 1;

    [MethodImpl(AggressiveInlining)]
    static int Middle(int x) => Inner(x) + 1;

    [MethodImpl(ForcedAfter)]
    static int Outer(int x) => Middle(x) + 1; // edit

    static int Run(int x) => Outer(x) + 1;
}

// Uses up the budget of a small root that calls Everything.
static class Spend
{
    [MethodImpl(AggressiveInlining)]
    static int Some(int x) { /* 4 STATEMENTS */ return x; }

    [MethodImpl(AggressiveInlining)]
    static int More(int x) { /* 30 CALLS TO Some */ return x; }

    public static int Everything(int x) => More(x) + 1;
}

static class SpentBeforeTheCall
{
    [MethodImpl(ForcedAfter)]
    static int Callee(int x) { /* 4 STATEMENTS */ return x; } // edit

    static int Run(int x) => Callee(Spend.Everything(x)) + 1;
}

static class SpentBeforeTheChain
{
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) { /* 4 STATEMENTS */ return x; }

#if AFTER
    [MethodImpl(NoInlining)]
#else
    [MethodImpl(AggressiveInlining)]
#endif
    static int Caller(int x) => Callee(x) + 1; // edit

    static int Run(int x) => Caller(Spend.Everything(x)) + 1;
}

static class SpentBeforeAnUnforcedChain
{
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) { /* 4 STATEMENTS */ return x; }

    [MethodImpl(RootAfter)]
    static int Caller(int x) => Callee(x) + 1; // edit

    static int Run(int x) => Caller(Spend.Everything(x)) + 1;
}

static class LargerThanTheBudget
{
    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) { /* 120 STATEMENTS */ return x; }

    [MethodImpl(RootAfter)]
    static int Caller(int x) => Callee(x) + 1; // edit

    static int Run(int x) => Caller(x) + 1;
}

static class Deep
{
    [MethodImpl(ForcedAfter)]
    static int Callee(int x) => x + Zero;

    [MethodImpl(RootAfter)]
    static int Caller(int x) => Callee(x) + 1; // edit

    /* 19 LINKS */

    static int Run(int x) => Link19(x) + 1;
}

static class Crowded
{
    [MethodImpl(AggressiveInlining)]
    static int Fill(int x) { /* 30 LOCALS */ return x; }

    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) { /* 30 LOCALS */ return x; }

#if AFTER
    [MethodImpl(NoInlining)]
    static int Caller(int x) => Callee(x) + 1;

    static int Run(int x) { /* 40 CALLS TO Fill */ return Caller(x); }
#else
    static int Run(int x) { /* 40 CALLS TO Fill */ return Callee(x) + 1; } // edit
#endif
}

static class CrowdedAbove
{
    [MethodImpl(AggressiveInlining)]
    static int Fill(int x) { /* 30 LOCALS */ return x; }

    [MethodImpl(AggressiveInlining)]
    static int Callee(int x) { /* 30 LOCALS */ return x; }

#if AFTER
    [MethodImpl(NoInlining)]
#else
    [MethodImpl(AggressiveInlining)]
#endif
    static int Caller(int x) { /* 16 CALLS TO Callee */ return x; } // edit

    static int Run(int x) { /* 15 CALLS TO Fill */ return Caller(x); }
}
