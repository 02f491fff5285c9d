' Of all that the JIT refuses here, only Careful is the user's to edit.
Imports System
Imports System.Collections.Generic
Imports System.Threading.Tasks

Public Module Sums
    Public Function Careful(value As Integer) As Integer
        Try
            Return 100 \ value
        Catch failure As ArithmeticException
            Return 0
        End Try
    End Function

    Public Async Function Later(value As Integer) As Task(Of Integer)
        Await Task.Yield()
        Return Careful(value)
    End Function

    Public Iterator Function Repeated(value As Integer) As IEnumerable(Of Integer)
        Yield Careful(value)
    End Function

    Public Function Anonymous(value As Integer) As Boolean
        Dim line = New With {Key .Count = value, Key .Name = "a", Key .Price = 2L, Key .Kind = 3}
        Return line.Equals(line)
    End Function

    Sub Main()
        Console.WriteLine(Later(2).Result)
    End Sub
End Module
