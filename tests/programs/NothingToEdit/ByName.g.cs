static class ByName
{
    public static int Catches(int x) { try { return 9 / x; } catch (System.Exception) { return 0; } }
}
