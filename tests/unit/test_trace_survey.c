/* Which program a trace is of, and which of its assemblies are own code. */
#include "collector/recorder/application.h"
#include "common/utf.h"

#include <setjmp.h>

#include <cmocka.h>

#define FRAMEWORK "/usr/lib/dotnet/shared/Microsoft.NETCore.App/9.0.4/"
#define WINDOWS_FRAMEWORK "C:\\Program Files\\dotnet\\shared\\Microsoft.NETCore.App\\5.0.1\\"

struct example {
	const char *command_line;
	const char *modules[3];
	const char *program;
	const char *runtime;
};

static const struct example examples[] = {
	{ "/usr/bin/dotnet /srv/my shop/Shop.dll Tax.dll",
	  { FRAMEWORK "System.Linq.dll", "/srv/my shop/Tax.dll", "/srv/my shop/Shop.dll" },
	  "/srv/my shop/Shop.dll",
	  "9.0.4" },
	{ "/srv/Shop.Web --port 80",
	  { "/srv/Shop.dll", "/srv/Shop.Web.dll" },
	  "/srv/Shop.Web.dll",
	  NULL },
	{ "\"C:\\my apps\\Shop.exe\" -v",
	  { WINDOWS_FRAMEWORK "System.dll", "C:\\my apps\\Shop.dll" },
	  "C:\\my apps\\Shop.dll",
	  "5.0.1" },
	{ "dotnet exec /srv/Shop.dll", { NULL }, "/srv/Shop.dll", NULL },
	{ NULL, { "/srv/System.Private.CoreLib.dll", "/srv/Shop.dll" }, "/srv/Shop.dll", NULL },
	{ NULL, { FRAMEWORK "System.Linq.dll" }, NULL, "9.0.4" },
	{ "", { "" }, NULL, NULL },
};

static void tell(struct trace_survey *survey, enum runtime_event_kind kind, const char *text)
{
	AUTO_BUFFER struct buffer units = { 0 };
	struct runtime_event event = { .kind = kind };

	if (!text)
		return;
	buffer_add_as_utf16(&units, text);
	if (kind == RUNTIME_EVENT_PROCESS)
		event.process.command_line = buffer_span(&units);
	else
		event.module = (struct module_event){ .path = buffer_span(&units) };
	trace_survey_event(survey, &event);
}

static void the_program_and_runtime_are_found(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(examples); i++) {
		struct trace_survey survey = { 0 };

		for (size_t j = 0; j < ARRAY_LENGTH(examples[i].modules); j++)
			tell(&survey, RUNTIME_EVENT_MODULE_RUNDOWN, examples[i].modules[j]);
		tell(&survey, RUNTIME_EVENT_PROCESS, examples[i].command_line);

		AUTO_FREE char *program = trace_survey_program(&survey);
		if (!text_equal(program, examples[i].program) ||
		    !text_equal(survey.runtime, examples[i].runtime))
			fail_msg("example %zu gives %s", i, program ? program : "nothing");
		trace_survey_free(&survey);
	}
}

static void without_deps_json_all_but_the_framework_is_own(void **state)
{
	struct application application = { .entry_name = "Shop", .files_found = true };
	const struct text_list globs = { 0 };

	(void)state;
	assert_true(application_owns(&application, &globs, "Tax", "/plugins/Tax.dll"));
	assert_true(
		application_owns(&application, &globs, "Microsoft.Tax", "/srv/Microsoft.Tax.dll"));
	assert_false(application_owns(&application, &globs, "Other", FRAMEWORK "Other.dll"));
	application.self_contained = true;
	assert_false(application_owns(&application, &globs, "System.Linq", "/srv/System.Linq.dll"));
	assert_true(application_owns(&application, &globs, "Tax", "/srv/Tax.dll"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_program_and_runtime_are_found),
		cmocka_unit_test(without_deps_json_all_but_the_framework_is_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
