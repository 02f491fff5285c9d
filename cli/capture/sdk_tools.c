#include "cli/capture/sdk_tools.h"

#include "common/text.h"

#include "dotnet/assembly/deps.h"
#include <ctype.h>
#include <unistd.h>

/* `dotnet test` starts a host program, and names the assembly under test by its deps.json. */
void look_past_test_host(const struct process_view *view, struct process_facts *facts)
{
	struct span arguments = buffer_span(&view->arguments);
	AUTO_FREE char *assembly = NULL;
	const char *argument = "";
	const char *name;

	if (!text_equal(path_file_name(facts->program), "testhost.dll"))
		return;
	while (!text_equal(argument, "--depsfile") && span_text(&arguments, &argument))
		continue;
	if (!span_text(&arguments, &argument) || !text_ends_with(argument, DEPS_SUFFIX))
		return;

	assembly = xasprintf("%.*s.dll", (int)(strlen(argument) - strlen(DEPS_SUFFIX)), argument);
	free((char *)facts->program);
	facts->program = process_view_resolve(view, assembly);
	if (text_equal(facts->service, "testhost")) {
		name = path_file_name(assembly);
		free((char *)facts->service);
		facts->service = xstrndup(name, strlen(name) - strlen(".dll"));
	}
}

bool is_sdk_command(pid_t pid, const char *program)
{
	AUTO_FREE char *in_root = xasprintf("/proc/%d/root/%s", pid, program);

	/* The host hands a .dll that does not exist to the SDK, which prints the error. */
	return text_equal(path_file_name(program), "dotnet") ||
	       (text_ends_with(program, ".dll") && access(in_root, F_OK) < 0 && errno == ENOENT);
}

bool is_in_sdk(const char *program)
{
	for (const char *sdk = strstr(program, "/sdk/"); sdk; sdk = strstr(sdk + 1, "/sdk/")) {
		AUTO_FREE char *host = xasprintf("%.*s/dotnet", (int)(sdk - program), program);

		if (isdigit((unsigned char)sdk[strlen("/sdk/")]) && access(host, X_OK) == 0)
			return true;
	}
	return false;
}
