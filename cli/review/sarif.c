/* SARIF 2.1.0. The section numbers are those of the OASIS standard. */
#include "api/encode.h"
#include "cli/review/review.h"

#include <ctype.h>

#define SCHEMA                                                                                     \
	"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

static const char *const level_names[] = { "error", "warning", "note" };

/* Braces would be placeholders (3.11.5), and [text](target) a link (3.11.6). */
static json_t *message_of(const char *text)
{
	AUTO_BUFFER struct buffer escaped = { 0 };

	for (; *text; text++) {
		buffer_add_char(&escaped, *text);
		if (*text == '{' || *text == '}')
			buffer_add_char(&escaped, *text);
		else if (text[0] == ']' && text[1] == '(')
			buffer_add_char(&escaped, ' ');
	}
	return json_pack("{s:o}", "text", value_text(buffer_text(&escaped)));
}

static json_t *uri_of(const char *path)
{
	AUTO_BUFFER struct buffer uri = { 0 };

	for (; *path; path++) {
		if (isalnum((unsigned char)*path) || strchr("/-._~", *path))
			buffer_add_char(&uri, *path);
		else
			buffer_printf(&uri, "%%%02X", (unsigned char)*path);
	}
	return json_string(buffer_text(&uri));
}

static json_t *location_of(struct place place)
{
	json_t *region = json_pack("{s:I}", "startLine", (json_int_t)(place.line ?: 1));

	if (place.column > 0)
		json_object_set_new(region, "startColumn", json_integer(place.column));
	if (place.column > 0 && place.end_column > place.column)
		json_object_set_new(region, "endColumn", json_integer(place.end_column));
	return json_pack("{s:{s:{s:o, s:s}, s:o}}", "physicalLocation", "artifactLocation", "uri",
			 uri_of(place.path), "uriBaseId", "%SRCROOT%", "region", region);
}

/* NULL if there are none. */
static json_t *related_locations(const struct review_result *result)
{
	json_t *locations = result->related.count > 0 ? json_array() : NULL;

	LIST_FOREACH (related, result->related) {
		json_t *location = location_of(related->place);

		json_object_set_new(location, "id",
				    json_integer((json_int_t)json_array_size(locations)));
		json_object_set_new(location, "message", message_of(related->role));
		json_array_append_new(locations, location);
	}
	return locations;
}

/* Adds the rule if it is new. */
static size_t rule_index(json_t *rules, const struct review_rule *rule)
{
	JSON_FOREACH (known, rules) {
		if (strcmp(member_text(known, "id", ""), rule->id) == 0)
			return known_index;
	}
	json_array_append_new(
		rules, json_pack("{s:s, s:s, s:o, s:o, s:o, s:{s:[s]}}", "id", rule->id, "name",
				 rule->name, "shortDescription", message_of(rule->summary),
				 "fullDescription", message_of(rule->summary), "help",
				 message_of(rule->help), "properties", "tags", "performance"));
	return json_array_size(rules) - 1;
}

static json_t *result_of(const struct review_result *result, json_t *rules)
{
	const struct place stand_in = { .path = result->stand_in };
	AUTO_BUFFER struct buffer text = { 0 };

	result_add_lines(result, &text);
	return json_pack("{s:s, s:I, s:s, s:o, s:[o], s:o*, s:{s:s}, s:o}", "ruleId",
			 result->rule.id, "ruleIndex", (json_int_t)rule_index(rules, &result->rule),
			 "level", level_names[result->level], "message", message_of(text.data),
			 "locations", location_of(result->place.path ? result->place : stand_in),
			 "relatedLocations", related_locations(result), "partialFingerprints",
			 "inlinewatch/v1", result->fingerprint, "suppressions",
			 result->is_accepted ? json_pack("[{s:s}]", "kind", "external")
					     : json_array());
}

static void notify(json_t *notifications, enum level level, const char *text)
{
	json_array_append_new(notifications, json_pack("{s:s, s:o}", "level", level_names[level],
						       "message", message_of(text)));
}

static json_t *invocation_of(const struct review *review)
{
	json_t *notifications = json_array();

	LIST_FOREACH (warning, review->warnings)
		notify(notifications, LEVEL_WARNING, *warning);
	if (review->results.count > REVIEW_RESULTS_MAX) {
		AUTO_FREE char *text = xasprintf("Only the first %d of %zu results are listed.",
						 REVIEW_RESULTS_MAX, review->results.count);

		notify(notifications, LEVEL_WARNING, text);
	}
	LIST_FOREACH (fact, review->facts)
		notify(notifications, LEVEL_NOTE, *fact);
	return json_pack("{s:b, s:o}", "executionSuccessful", true, "toolExecutionNotifications",
			 notifications);
}

void write_sarif(const struct review *review, struct buffer *output)
{
	json_t *rules = json_array();
	json_t *results = json_array();

	for (size_t i = 0; i < review->results.count && i < REVIEW_RESULTS_MAX; i++)
		json_array_append_new(results, result_of(&review->results.items[i], rules));

	/* The category keeps one command's upload from replacing another's. */
	json_t *run = json_pack(
		"{s:{s:{s:s, s:s, s:o}}, s:{s:o}, s:[o], s:s, s:o}", "tool", "driver", "name",
		"inlinewatch", "version", PACKAGE_VERSION, "rules", rules, "automationDetails",
		"id", json_sprintf("inlinewatch/%s/", review->command), "invocations",
		invocation_of(review), "columnKind", "utf16CodeUnits", "results", results);
	AUTO_JSON json_t *log =
		json_pack("{s:s, s:s, s:[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run);

	encode_json(output, log);
	buffer_add_char(output, '\n');
}
