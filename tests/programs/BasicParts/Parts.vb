' A comment that starts with "=" names the method that makes the call to Rate on its line.
' EDITED renumbers all that the compiler generates, and SLOWER makes Rate a call.
Imports System
Imports System.Collections.Generic
Imports System.Linq
Imports System.Runtime.CompilerServices
Imports System.Threading.Tasks

Namespace Ledger
    Public Module Rates
#If SLOWER Then
        <MethodImpl(MethodImplOptions.NoInlining)>
        Public Function Rate(value As Integer) As Integer
#Else
        Public Function Rate(value As Integer) As Integer
#End If
            Return value * 2
        End Function

        <MethodImpl(MethodImplOptions.NoInlining)>
        Public Function Audit(value As Integer) As Integer
            Return value
        End Function
    End Module

    Public Class Book
#If EDITED Then
        Public Function Earlier() As Func(Of Integer, Integer)
            Dim pair = New With {Key .Left = 1, Key .Right = 2, Key .Both = 3}
            Dim both = Function(x As Integer, y As Integer) x + y
            Return Function(x) both(x, pair.Left)
        End Function
#End If
        Private ReadOnly start As Func(Of Integer, Integer) = Function(x) Rate(x) ' = Book..ctor().lambda1(int)
        Private seed As Integer = start(1)

        Public Function Plain() As Func(Of Integer, Integer)
            Return Function(x) Rate(x) + Audit(x) ' = Book.Plain().lambda1(int)
        End Function

        Public Function Total(extra As Integer) As Integer
            Dim own = Function(x As Integer) Rate(x) + seed ' = Book.Total(int).lambda1(int)
            Dim captures = Function(x As Integer)
                               Dim inner = Function() Rate(x) * extra ' = Book.Total(int).lambda3()
                               Return Rate(inner()) + Audit(extra) ' = Book.Total(int).lambda2(int)
                           End Function
            Return own(1) + captures(2)
        End Function

        Public Async Function Later(value As Integer) As Task(Of Integer)
            Await Task.Yield()
            Dim add = Function(x As Integer) Rate(x) + value ' = Book.Later(int).lambda1(int)
            Return Rate(add(Audit(value))) ' = Book.Later(int).MoveNext()
        End Function

        Public Async Function Later(text As String) As Task(Of Integer)
            Await Task.Yield()
            Return Rate(text.Length) ' = Book.Later(string).MoveNext()
        End Function

        Public Iterator Function Pages(count As Integer) As IEnumerable(Of Integer)
            Yield Rate(Audit(count)) ' = Book.Pages(int).MoveNext()
        End Function

        Public Function Deferred() As Func(Of Task(Of Integer))
            Return Async Function()
                       Await Task.Yield()
                       Return Rate(Audit(seed)) ' = Book.Deferred().lambda1().MoveNext()
                   End Function
        End Function

        Public Function Pick(Of T)(item As T) As Func(Of T, Integer)
            Return Function(other) Rate(If(Equals(item, other), 1, 0)) ' = Book.Pick<T>(T).lambda1(T)
        End Function

        Public Function Query(rows As Integer()) As Integer
            Return (From row In rows
                    Let half = row \ 2
                    Where Rate(half) > 2 ' = Book.Query(int[]).lambda2(AnonymousType<int, int>)
                    Select row).Count()
        End Function

        Public Function Relaxed() As Action(Of Integer)
            Return AddressOf Rate ' = Book.Relaxed().adapter1(int)
        End Function
    End Class

    Module Program
        Sub Main()
            Dim book = New Book()
            book.Relaxed()(1)
            Console.WriteLine(book.Plain()(1) + book.Total(1) + book.Later(2).Result +
                              book.Later("a").Result + book.Pages(2).Sum() +
                              book.Deferred()().Result + book.Pick(1)(2) + book.Query({1, 2}))
        End Sub
    End Module
End Namespace
