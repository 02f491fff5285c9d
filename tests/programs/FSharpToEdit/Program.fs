// Of all that the JIT refuses here, only Careful is the user's to edit.
module Sums

type Line = { Sku: string; Count: int; Price: int64; Category: int; Note: string }

type Shape =
    | Circle of radius: float
    | Box of width: float * height: float
    | Named of name: string * inner: Shape

let Careful (value: int) =
    try 100 / value with :? System.ArithmeticException -> 0

let Later (value: int) =
    task {
        do! System.Threading.Tasks.Task.Yield()
        return Careful value
    }

let Repeated (value: int) = seq { yield Careful value }

let Same (left: Line) (right: Line) = left = right && compare left right = 0

[<EntryPoint>]
let main _ = (Later 200).Result
