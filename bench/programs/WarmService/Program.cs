// A small JSON service for wrk. It prints its address.
using System;
using System.Linq;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Logging;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.UseUrls("http://127.0.0.1:0");
var app = builder.Build();
app.MapGet("/", () => Enumerable.Range(1, 20).Select(i => new { Id = i, Name = $"item {i}" }));
await app.StartAsync();
Console.WriteLine(app.Urls.First());
Console.In.ReadToEnd();
