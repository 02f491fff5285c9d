// A Release build that calls a library, which test_remedies.py builds with and without optimisation.
#if LIBRARY
public static class Library
{
    public static int Callee(int x) => x + 1;
}
#else
static class CallsLibrary
{
    static int Main(string[] arguments) => Library.Callee(arguments.Length) - 1;
}
#endif
