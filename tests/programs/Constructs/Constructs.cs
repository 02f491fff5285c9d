// One of each kind of method. A comment that starts with "=" gives a name that must be printed.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Other
{
    public class Item { }
}

namespace Shop
{
    public class Item
    {
        public int Price;
    }

    public struct Money
    {
        public long Cents;

        // = Shop.Money.op_Explicit(Money)~int
        public static explicit operator int(Money money) => (int)money.Cents;
        // = Shop.Money.op_Explicit(Money)~long
        public static explicit operator long(Money money) => money.Cents;
        // = Shop.Money.op_Addition(Money, Money)
        public static Money operator +(Money a, Money b) => new() { Cents = a.Cents + b.Cents };
        // = Shop.Money.ToString()
        public override string ToString() => Cents.ToString();
    }

    public class Outer<TKey>
    {
        public class Inner<TValue>
        {
            // = Shop.Outer<TKey>.Inner<TValue>..ctor(TKey, Dictionary<TKey, TValue>.Enumerator)
            public Inner(TKey key, Dictionary<TKey, TValue>.Enumerator rest) { }
        }

        // = Shop.Outer<TKey>.Select<TResult>(TResult).lambda1(TKey)
        // = Shop.Outer<TKey>.Select<TResult>(TResult).closure1..ctor()
        public Func<TKey, TResult> Select<TResult>(TResult result) => key => result;

        // = Shop.Outer<TKey>.Identity<T>().lambda1(T)
        // = Shop.Outer<TKey>.Identity<T>().lambdas..cctor()
        public Func<T, T> Identity<T>() => value => value;
    }

    file static class Hidden
    {
        // = Shop.Hidden@Constructs.Secret()
        public static int Secret() => 42;
    }

    public unsafe class Signatures
    {
        // = Shop.Signatures.Map<T>(ref T, out int, in decimal, ref readonly long)
        public void Map<T>(ref T a, out int b, in decimal c, ref readonly long d) => b = 0;
        // = Shop.Signatures.Arrays(int[], string[,], byte[][,], List<int[]>)
        public void Arrays(int[] a, string[,] b, byte[][,] c, List<int[]> d) { }
        // = Shop.Signatures.Sugar(int?, (int, string), nint, nuint, object)
        public void Sugar(int? a, (int, string) b, nint c, nuint d, dynamic e) { }
        // = Shop.Signatures.Pointers(void*, int**, delegate*<int, void>, delegate* unmanaged<byte>)
        public void Pointers(void* a, int** b, delegate*<int, void> c, delegate* unmanaged<byte> d) { }
        // = Shop.Signatures.Variable(int, __arglist)
        public static void Variable(int first, __arglist) { }
        // = Shop.Signatures.Add(Shop.Item)
        public void Add(Item item) { }
        // = Shop.Signatures.Add(Other.Item)
        public void Add(Other.Item item) { }
        // = Shop.Signatures.Add(Money)
        public void Add(Money money) { }
        // = Shop.Signatures.合計(char)
        public int 合計(char letter) => letter + Hidden.Secret();
    }

    public class Cart : IEnumerable
    {
        readonly List<Item> items = new();
#if EDITED
        // Unrelated code, which shifts every number that the compiler gives out below.
        public object Earlier(int n) => new { Count = items.Count(item => item.Price > n) };
        public async Task EarlierAsync() => await Task.Run(() => items.Clear());
#endif

        // = Shop.Cart.get_Count()
        public int Count => items.Count;
        // = Shop.Cart.get_Item(int)
        // = Shop.Cart.set_Item(int, Item)
        public Item this[int index] { get => items[index]; set => items[index] = value; }

        // = Shop.Cart.Total().lambda1(Item)
        public int Total() => items.Sum(item => item.Price);

        // = Shop.Cart.Total(int).lambda1(Item)
        // = Shop.Cart.Total(int).lambda2(int)
        // = Shop.Cart.Total(int).closure1..ctor()
        public int Total(int least) => items.Select(item => item.Price).Sum(price => price + least);

        // = Shop.Cart.Discount(int).Apply(int)
        // = Shop.Cart.Discount(int).Echo<T>(T)
        public int Discount(int percent)
        {
            return Echo(Apply(100));
            int Apply(int price) => price * percent / 100;
            static T Echo<T>(T value) => value;
        }

        // = Shop.Cart.Twice<T>(T).Pick(T)
        // = Shop.Cart.Twice<T>(T).Pick#2(T)
        public T Twice<T>(T value)
        {
            {
                value = Pick(value);
                static T Pick(T first) => first;
            }
            {
                return Pick(value);
                static T Pick(T second) => second;
            }
        }

        // = Shop.Cart.LoadAsync(int).MoveNext()
        // = Shop.Cart.LoadAsync(int).lambda1()
        // = Shop.Cart.LoadAsync(int).lambda1().MoveNext()
        public async Task<int> LoadAsync(int id)
        {
            await Task.Run(async () => await Task.Delay(id));
            return Count;
        }

        // = Shop.Cart.LoadAsync(string).MoveNext()
        public async Task LoadAsync(string name) => await LoadAsync(name.Length);

        // = Shop.Cart.System.Collections.IEnumerable.GetEnumerator().MoveNext()
        // = Shop.Cart.System.Collections.IEnumerable.GetEnumerator()..ctor(int)
        // = Shop.Cart.System.Collections.IEnumerable.GetEnumerator().Finally1()
        IEnumerator IEnumerable.GetEnumerator()
        {
            foreach (Item item in items)
                yield return item;
        }

        // = AnonymousType<Name, Size>..ctor(Name, Size)
        public object Describe() => new { Name = "cart", Size = Count };

        public int Guarded(int choice)
        {
            try
            {
                return choice switch { 0 => 10, 1 => 21, 2 => 32, 3 => 43, _ => 100 / choice };
            }
            catch (ArithmeticException problem) when (problem.Message.Length > 1.5f)
            {
                return -1;
            }
            finally
            {
                items.Clear();
            }
        }

#line 7 "Generated.cshtml"
        static void Main() => Console.WriteLine(new Cart().Total());
    }
}
