// test_remedies.py builds this with and without tail calls.
module TailCalls

open System.Runtime.CompilerServices

// F# would inline an ordinary function itself, and leave the JIT nothing to decide.
[<NoCompilerInlining>]
let Callee (step: int -> int) (x: int) = step x

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Run (step: int -> int) (x: int) = Callee step x + 1

[<MethodImpl(MethodImplOptions.NoInlining)>]
let Last (step: int -> int) (x: int) = Callee step (x + 1)

[<EntryPoint>]
let main arguments =
    let step x = x - 1
    Run step arguments.Length + Last step arguments.Length
