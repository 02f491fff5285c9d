#include "cli/lsp/settings.h"

static json_t *make_defaults(void)
{
	return json_pack("{s:b, s:b, s:b, s:f, s:b, s:b, s:b, s:s, s:s, s:s}", "hints", true,
			 "refusalsOnly", false, "hotOnly", false, "hotPercent", 1.0, "diagnostics",
			 true, "codeLens", true, "analyzeOnSave", false, "service", "", "build", "",
			 "tryCommand", "dotnet run -c Release --no-build");
}

/* NULL if the value is of the default's kind. */
static const char *expectation(const json_t *fallback, const json_t *value)
{
	double number = json_number_value(value);

	if (json_is_boolean(fallback))
		return json_is_boolean(value) ? NULL : "true or false";
	if (json_is_string(fallback))
		return json_is_string(value) ? NULL : "a string";
	return json_is_number(value) && number >= 0 && number <= 100 ? NULL
								     : "a number from 0 to 100";
}

static void read_given(struct settings *settings)
{
	const json_t *given = settings->given;

	settings->hints = member_is_true(given, "hints");
	settings->refusals_only = member_is_true(given, "refusalsOnly");
	settings->hot_only = member_is_true(given, "hotOnly");
	settings->hot_percent = json_number_value(json_object_get(given, "hotPercent"));
	settings->diagnostics = member_is_true(given, "diagnostics");
	settings->code_lens = member_is_true(given, "codeLens");
	settings->analyze_on_save = member_is_true(given, "analyzeOnSave");
	settings->service = member_text(given, "service", "");
	settings->build = member_text(given, "build", "");
	settings->try_command = member_text(given, "tryCommand", "");
}

void settings_change(struct settings *settings, const json_t *changes, struct channel *channel)
{
	AUTO_JSON json_t *defaults = make_defaults();
	const json_t *section = json_object_get(changes, "inlinewatch") ?: changes;
	const char *name;
	json_t *fallback;

	if (!settings->given)
		settings->given = json_copy(defaults);
	json_object_foreach(defaults, name, fallback)
	{
		json_t *value = json_object_get(section, name);

		if (json_is_null(value))
			value = fallback;
		if (value && expectation(fallback, value))
			channel_say(channel, MESSAGE_WARNING,
				    "inlinewatch ignores its setting %s, which must be %s.", name,
				    expectation(fallback, value));
		else if (value)
			json_object_set(settings->given, name, value);
	}
	read_given(settings);
}

void settings_free(struct settings *settings)
{
	json_decref(settings->given);
}
