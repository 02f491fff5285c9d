// An ASP.NET Core service that puts itself under load for a number of requests, then exits.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Net.Http;
using System.Net.Http.Json;
using System.Text.RegularExpressions;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Mvc;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;

public record Line(string Sku, int Quantity, decimal Price);

public record Order(Guid Id, DateTimeOffset Placed, List<Line> Lines)
{
    public decimal Total => Lines.Sum(line => line.Quantity * line.Price);
}

public sealed class Orders : ConcurrentDictionary<int, Order> { }

[ApiController]
[Route("reports")]
public class ReportsController(Orders orders) : ControllerBase
{
    static readonly Regex SkuPattern = new("^[a-z]+-([0-9]+)$", RegexOptions.Compiled);

    [HttpGet("top/{count:int}")]
    public IActionResult Top(int count) => Ok(orders.Values
        .SelectMany(order => order.Lines)
        .GroupBy(line => SkuPattern.Match(line.Sku).Groups[1].Value)
        .Select(group => new { group.Key, Sold = group.Sum(line => line.Quantity) })
        .OrderByDescending(row => row.Sold)
        .Take(count));
}

static class Program
{
    const int Clients = 4;

    static async Task Main(string[] args)
    {
        var builder = WebApplication.CreateBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        builder.Services.AddSingleton<Orders>().AddResponseCompression().AddControllers();
        var app = builder.Build();
        app.UseResponseCompression();
        app.MapControllers();
        app.MapPut("/orders/{id}", (int id, Order order, Orders orders) => orders[id] = order);
        app.MapGet("/orders/{id}", (int id, Orders orders) =>
            orders.TryGetValue(id, out var order) ? Results.Ok(order) : Results.NotFound());
        await app.StartAsync();

        var address = new Uri(app.Urls.First());
        var rounds = int.Parse(args[0]);
        await Task.WhenAll(Enumerable.Range(0, Clients).Select(_ => Load(address, rounds)));
        await app.StopAsync();
    }

    static async Task Load(Uri address, int rounds)
    {
        var handler = new SocketsHttpHandler
        {
            UseProxy = false,
            AutomaticDecompression = System.Net.DecompressionMethods.GZip,
        };
        using var client = new HttpClient(handler) { BaseAddress = address };
        for (var round = 0; round < rounds; round++)
        {
            var lines = Enumerable.Range(1, 1 + round % 5)
                .Select(i => new Line($"sku-{i * round % 17}", i, 0.25m * round)).ToList();
            var order = new Order(Guid.NewGuid(), DateTimeOffset.Now, lines);
            (await client.PutAsJsonAsync($"orders/{round % 20}", order)).EnsureSuccessStatusCode();
            await client.GetFromJsonAsync<Order>($"orders/{round % 20}");
            await client.GetStringAsync("reports/top/3");
        }
    }
}
