/* Finds the SDKs and runtimes of .NET on this machine. The caller frees every text. */
#pragma once

#include <stdbool.h>

#define DOTNET_CORE "Microsoft.NETCore.App"
#define DOTNET_ASPNET "Microsoft.AspNetCore.App"
#define DOTNET_OLDEST_MAJOR 6
#define DOTNET_ANY_MAJOR 0

struct dotnet_runtime {
	char *host;    /* the dotnet executable */
	char *version; /* 8.0.22 */
	char *aspnet;  /* ASP.NET Core's version, or NULL */
	int major;
};

/* The major version wanted, else the nearest above it; else the newest. Zeroed if there is none. */
struct dotnet_runtime dotnet_find_runtime(int wanted);
void dotnet_runtime_clear(struct dotnet_runtime *runtime);

/* The folder of an installation that has exactly this version, or NULL. */
char *dotnet_find_installation(const char *version, bool with_aspnet);
/* Among the versions in a folder below `root`, as dotnet_find_runtime chooses; or NULL. */
char *dotnet_best_version(const char *root, const char *folder, int wanted);

/* A dotnet executable that has an SDK, or NULL. */
char *dotnet_find_sdk(void);
/* Of a version such as 8.0.22; DOTNET_ANY_MAJOR if it is none. */
int dotnet_major(const char *version);
