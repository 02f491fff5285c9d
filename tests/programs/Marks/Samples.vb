' Visual Basic, with names that the compiler also calls unasked, and names that are no code.
Imports System
Imports System.Collections.Generic
Imports System.Linq
Imports System.Threading.Tasks

Class Node
    Public Cells As Integer() = New Integer(3) {}
    Public Event Changed As Action
    Property Count As Integer
    Property Name As String
    Property Left As Node
    Property Items As New List(Of Integer)

    ReadOnly Property Length As Integer
        Get
            Return Cells.Length
        End Get
    End Property

    Default Property Slot(index As Integer) As Integer
        Get
            Return Cells(index)
        End Get
        Set(value As Integer)
            Cells(index) = value
        End Set
    End Property

    Shared Operator +(a As Node, b As Node) As Node
        Return New Node With {.Count = a.Count + b.Length, .Name = b.Describe()}
    End Operator

    Function Describe() As String
        Return Name & Count & Left.ToString()
    End Function

    Function LoadAsync(key As Integer) As Task(Of Integer)
        Return Task.FromResult(key)
    End Function
End Class

Class Leaf
    Inherits Node

    Sub New(node As Node)
        MyBase.New()
        Left = node
    End Sub
End Class

Module Program
    Const Slot As Integer = 1

    Function Twice(value As Integer) As Integer
        Return value * 2
    End Function

    Sub Bump(ByRef value As Integer)
        value += 1
    End Sub

    Function Calls(node As Node, list As List(Of Integer), o As Object, maybe As Integer?) As Integer
        Dim item = list(0) + node(Slot)
        Dim n = twice(node.COUNT) + node.Length + node.Cells.Length
        n += If(n > 0, Twice(1), Twice(2)) + list(item) + node(Slot)
        n += CInt(o) + If(maybe, 0) + maybe.Value + CInt(Math.Sqrt(n))
        node.Count += Twice(n)
        node.Name = "Describe()" & NameOf(node.Describe) & $"{Twice(n)} Length" & node.Name.Trim()
        Console.WriteLine(node.Describe, ' Twice(3) is a comment
                          Twice(4))
        Bump(node.Left.Count)
        With node.Left
            .Count = .Items.Count + Twice(.Length)
        End With
        For Each current In node.Items.Where(Function(x) Twice(x) > node.Items.Count)
            n += Twice(current)
        Next
        Select Case node.Describe()
            Case "a", node.Name
                n = New Leaf(node + node).Length
        End Select
        AddHandler node.Changed, Sub() Console.WriteLine(Twice(5))
        Dim step1 As Func(Of Integer, Integer) = AddressOf Twice
        Dim query = From x In list.Distinct() Where Twice(x) > 1 Select x
        If node.Name = "x" OrElse o.Equals(node) Then Throw New InvalidOperationException(node.Name)
        Return step1(n) + query.Count() + node?.Left?.Count
    End Function

    Async Function Later(node As Node) As Task(Of Integer)
        Return Twice(Await node.LoadAsync(node.Count))
    End Function

    Sub Main()
    End Sub
End Module
