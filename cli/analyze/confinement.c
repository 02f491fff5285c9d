#include "cli/analyze/confinement.h"

#include "common/system.h"
#include "common/text.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* The service that it is about may need the CPU. */
#define NICENESS 10

/* Keeps what the launch and the analysis have set. */
static void reduce_environment(void)
{
	static const char *const kept[] = { "DOTNET_DiagnosticPorts", "DOTNET_EnableDiagnostics",
					    "DOTNET_ReadyToRun", "DOTNET_TieredCompilation" };
	char *values[ARRAY_LENGTH(kept)];

	for (size_t i = 0; i < ARRAY_LENGTH(kept); i++)
		values[i] = xstrdup(getenv(kept[i]));
	clearenv();
	for (size_t i = 0; i < ARRAY_LENGTH(kept); i++) {
		if (values[i])
			setenv(kept[i], values[i], 1);
		free(values[i]);
	}
}

int confinement_enter(const void *context)
{
	static const struct credentials nobody = { .uid = NOBODY, .gid = NOBODY };
	const struct confinement *confinement = context;

	reduce_environment();
	setpriority(PRIO_PROCESS, 0, NICENESS);
	if (setsid() < 0 || chdir("/") < 0)
		return -1;
	errno = -(confinement->as_nobody ? assume_credentials(&nobody) : drop_capabilities());
	return errno ? -1 : 0;
}
