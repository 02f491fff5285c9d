/* GitLab's Code Quality report. */
#include "api/encode.h"
#include "cli/command.h"
#include "cli/review/review.h"

static const char *const severities[] = { "major", "minor", "info" };

static json_t *issue_of(const struct review_result *result)
{
	AUTO_BUFFER struct buffer text = { 0 };

	result_add_lines(result, &text);
	return json_pack("{s:o, s:s, s:s, s:s, s:{s:o, s:{s:I}}}", "description",
			 value_text(text.data), "check_name", result->rule.id, "fingerprint",
			 result->fingerprint, "severity", severities[result->level], "location",
			 "path", value_text(result->place.path ?: result->stand_in), "lines",
			 "begin", (json_int_t)(result->place.line ?: 1));
}

void write_gitlab(const struct review *review, struct buffer *output)
{
	AUTO_JSON json_t *issues = json_array();

	for (size_t i = 0; i < review->results.count && i < REVIEW_RESULTS_MAX; i++)
		json_array_append_new(issues, issue_of(&review->results.items[i]));
	encode_json(output, issues);
	buffer_add_char(output, '\n');

	/* The format has no place for these, so they go to the job's log. */
	LIST_FOREACH (warning, review->warnings)
		command_note("%s", *warning);
	if (review->results.count > REVIEW_RESULTS_MAX)
		command_note("only the first %d of %zu results are listed", REVIEW_RESULTS_MAX,
			     review->results.count);
}
