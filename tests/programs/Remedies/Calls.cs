// The obstacle is in how the call is made.
interface IStep { int Callee(int x); }
struct ValueStep : IStep { public int Callee(int x) => x + 1; }

static class Virtual
{
    class Shape { public virtual int Callee(int x) => x; }
    sealed class Square : Shape { public override int Callee(int x) => x * x; }

#if AFTER
    static Square shape = new Square();
#else
    static Shape shape = new Square();
#endif

    static int Run(int x) => shape.Callee(x) + 1; // edit
}

static class Interface
{
    sealed class Step : IStep { public int Callee(int x) => x + 1; }

#if AFTER
    static Step step = new Step();
#else
    static IStep step = new Step();
#endif

    static int Run(int x) => step.Callee(x) + 1; // edit
}

static class GenericVirtual
{
#if AFTER
    class Shape { public int Callee<T>(T value) => 1; }
#else
    class Shape { public virtual int Callee<T>(T value) => 1; }
#endif

    static Shape shape = new();

    static int Run(int x) => shape.Callee(x) + 1; // edit
}

static class Delegate
{
    static int Callee(int x) => x + 1;

#if AFTER
    static int Run(int x) => Callee(x) + 1;
#else
    static Func<int, int> step = Callee;

    static int Run(int x) => step(x) + 1; // edit
#endif
}

static class DelegateParameter
{
#if AFTER
    [MethodImpl(Root)]
    static int Caller<T>(T step, int x) where T : IStep => step.Callee(x) + 1;

    static int Run(int x) => Caller(new ValueStep(), x);
#else
    [MethodImpl(Root)]
    static int Caller(Func<int, int> step, int x) => step(x) + 1; // edit

    static int Run(int x) => Caller(y => y + 1, x);
#endif
}

static unsafe class FunctionPointer
{
    static int Callee(int x) => x + 1;

#if AFTER
    static int Run(int x) => Callee(x) + 1;
#else
    static delegate*<int, int> step = &Callee;

    static int Run(int x) => step(x) + 1; // edit
#endif
}

static class ClassArgument
{
#if AFTER
    struct Step : IStep { public int Callee(int x) => x + 1; }
#else
    sealed class Step : IStep { public int Callee(int x) => x + 1; }
#endif

    [MethodImpl(Root)]
    static int Caller<T>(T step, int x) where T : IStep => step.Callee(x) + 1; // edit

    static int Run(int x) => Caller(new Step(), x);
}

// The type that is called is a struct already, but another type argument is a class.
static class StaticAbstract
{
    interface ILinks<TNode> { static abstract TNode Callee(TNode node); }
    struct Links : ILinks<string> { public static string Callee(string node) => node; }

#if AFTER
    [MethodImpl(Root)]
    static string Caller<TLinks>(string node) where TLinks : ILinks<string> =>
        TLinks.Callee(node) ?? node;

    static int Run(int x) => Caller<Links>("").Length;
#else
    [MethodImpl(Root)]
    static TNode Caller<TNode, TLinks>(TNode node) where TLinks : struct, ILinks<TNode> =>
        TLinks.Callee(node) ?? node; // edit

    static int Run(int x) => Caller<string, Links>("").Length;
#endif
}

static class ExactTypeNeeded
{
    static class Cache<T> { public static int Count = 1; }

    [MethodImpl(AggressiveInlining)]
    static int Callee<T>(int x) => Cache<T>.Count + new T[x].Length;

#if AFTER
    [MethodImpl(Root)]
    static int Caller(int x) => Callee<string>(x) + 1;

    static int Run(int x) => Caller(x);
#else
    [MethodImpl(Root)]
    static int Caller<T>(int x) => Callee<T>(x) + 1; // edit

    static int Run(int x) => Caller<string>(x);
#endif
}

static class ExactArrayNeeded
{
    [MethodImpl(AggressiveInlining)]
    static int Callee<T>(object value) => value is T[] ? 1 : 0;

#if AFTER
    [MethodImpl(Root)]
    static int Caller(object value) => Callee<string>(value) + 1;

    static int Run(int x) => Caller("");
#else
    [MethodImpl(Root)]
    static int Caller<T>(object value) => Callee<T>(value) + 1; // edit

    static int Run(int x) => Caller<string>("");
#endif
}
