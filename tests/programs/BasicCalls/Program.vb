Imports System.Runtime.CompilerServices

Interface IShape
    Function Area() As Integer
End Interface

Structure Square
    Implements IShape

    Function Surface() As Integer Implements IShape.Area
        Return 4
    End Function
End Structure

Module Program
    <MethodImpl(MethodImplOptions.NoInlining)>
    Function Measure(Of T As IShape)(shape As T) As Integer
        Return shape.Area() ' expect: +Square.Surface()
    End Function

    Sub Main()
        Measure(New Square())
    End Sub
End Module
