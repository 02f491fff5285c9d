// A comment that starts with "=" names the method that makes the call to Rate on its line.
// EDITED renumbers all that the compiler generates, and SLOWER makes Rate a call.
namespace Ledger

open System.Runtime.CompilerServices
open System.Threading.Tasks

module Rates =
#if SLOWER
    [<MethodImpl(MethodImplOptions.NoInlining)>]
#else
    [<NoCompilerInlining>]
#endif
    let Rate (value: int) = value * 2

    [<MethodImpl(MethodImplOptions.NoInlining)>]
    let Audit (value: int) = value

open Rates

module Sums =
#if EDITED
    let earlier (rows: int list) =
        let kept = List.filter (fun x -> x > 1) rows
        kept
#endif
    let total (extra: int) (rows: int list) =
        let kept = List.filter (fun x -> Rate x > extra) rows // = Sums.total(int, FSharpList<int>).lambda1(int)
        kept
        |> List.map (fun x -> Rate (Audit x)) // = Sums.total(int, FSharpList<int>).lambda2(int)
        |> List.length

    let later (value: int) =
        task {
            do! Task.Yield()
            return Rate (Audit value) // = Sums.later(int).MoveNext()
        }

    let pages (count: int) =
        seq {
            for page in 1 .. count do
                yield Rate (Audit page) // = Sums.pages(int).MoveNext()
        }

    let workflow (value: int) =
        async {
            do! Async.Sleep 1
            return Rate (Audit value) // = Sums.workflow(int).lambda1(Unit)
        }

    let countDown (start: int) =
        let rec loop sum left =
            if left = 0 then sum else loop (sum + Rate (Audit left)) (left - 1) // = Sums.countDown(int).loop(int, int)
        loop 0 start + loop 1 start

    let ``two words`` (rows: int list) =
        List.map (fun x -> Rate x + 3) rows // = Sums.two words(FSharpList<int>).lambda1(int)

type Book(seed: int) =
    member _.Later(value: int) =
        task {
            do! Task.Yield()
            return Rate (value + seed) // = Book.Later(int).MoveNext()
        }

    member _.Later(text: string) =
        task {
            do! Task.Yield()
            return Rate (Audit text.Length) // = Book.Later(string).MoveNext()
        }

    member _.Pick<'T>(items: 'T list) =
        List.map (fun (_: 'T) -> Rate seed) items // = Book.Pick<T>(FSharpList<T>).lambda1(T)

    member _.Closer() =
        { new System.IDisposable with
            member _.Dispose() = Audit (Rate seed) |> ignore } // = Book.Closer().closure1.System.IDisposable.Dispose()

module Program =
    [<EntryPoint>]
    let main _ =
        let book = Book 1
        book.Closer().Dispose()
        System.Console.WriteLine(
            Sums.total 1 [ 1; 2 ] + (Sums.later 2).Result + Seq.sum (Sums.pages 2)
            + Async.RunSynchronously(Sums.workflow 1) + Sums.countDown 2
            + (Sums.``two words`` [ 1 ]).Head + book.Later(1).Result + book.Later("a").Result
            + (book.Pick [ 1 ]).Head)
        0
