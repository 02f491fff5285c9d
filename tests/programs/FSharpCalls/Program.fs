module Program

open System.Runtime.CompilerServices

// The F# compiler inlines small functions by itself, so these calls go to .NET's own methods.
[<MethodImpl(MethodImplOptions.NoInlining)>]
let never (x: int) = x + 1

[<MethodImpl(MethodImplOptions.NoInlining)>]
let total (numbers: ResizeArray<int>) (shape: System.IComparable) =
    let mutable x = numbers.Count // expect: +List<T>.get_Count()
    x <- never x // expect: -never(int)
    x <- x + shape.CompareTo(null) // expect: -IComparable.CompareTo(object)
    x

[<EntryPoint>]
let main _ =
    let closure =
        fun (numbers: ResizeArray<string>) ->
            numbers.Count + 1 // expect: +List<T>.get_Count()
    [ ResizeArray<string>() ] |> List.map closure |> ignore
    total (ResizeArray<int>()) 1 |> ignore
    0
