#include "cli/review/review.h"

#include "api/routes/coverage.h"
#include "cli/command.h"
#include "common/hash.h"
#include "common/utf.h"
#include "store/verdict.h"

#include <inttypes.h>
#include <strings.h>

#define TEXT_MAX 2000
#define FINGERPRINT_SIZE 16

static const struct review_format formats[] = {
	{ "sarif", write_sarif },
	{ "markdown", write_markdown },
	{ "github", write_github },
	{ "gitlab", write_gitlab },
};

const struct review_format *review_format_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
		if (strcasecmp(name, formats[i].name) == 0)
			return &formats[i];
	}
	return NULL;
}

int review_begin(struct review *review, struct client *client, const char *command)
{
	review->client = client;
	review->command = command;
	return repository_open(&review->repository, client->repository);
}

int review_print(struct review *review)
{
	AUTO_BUFFER struct buffer output = { 0 };

	review->client->review_format->write(review, &output);
	return client_write(&output);
}

void review_free(struct review *review)
{
	repository_free(&review->repository);
	map_free(&review->fingerprints);
	arena_free(&review->arena);
}

const char *review_text(struct review *review, const char *format, ...)
{
	AUTO_BUFFER struct buffer raw = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&raw, format, arguments);
	va_end(arguments);
	buffer_add_printable(&text, buffer_span(&raw));
	if (text.size > TEXT_MAX) {
		buffer_truncate(&text, utf8_prefix_length(text.data, TEXT_MAX));
		buffer_add_text(&text, "...");
	}
	return arena_strdup(&review->arena, buffer_text(&text));
}

void review_add_text(struct review *review, struct texts *list, const char *text)
{
	if (text)
		LIST_ADD(&review->arena, *list, review_text(review, "%s", text));
}

struct place review_place(struct review *review, const json_t *row, const char *file,
			  const char *line)
{
	const char *path = repository_path(&review->repository, member_text(row, file, NULL));

	if (!path)
		return (struct place){ 0 };
	return (struct place){ review_text(review, "%s", path),
			       .line = member_integer(row, line, 0) };
}

struct place review_call_place(struct review *review, const json_t *row)
{
	bool is_exact = member_integer(row, "call_line", 0) > 0;
	struct place place = review_place(review, row, "file", is_exact ? "call_line" : "line");

	if (place.line > 0) {
		place.column = member_integer(row, is_exact ? "call_column" : "column", 0);
		place.end_column = member_integer(row, "call_end_column", 0);
	}
	return place;
}

void review_add_advice(struct review *review, struct review_result *result, const json_t *row)
{
	struct related_place edit = { "Edit", review_place(review, row, "edit_file", "edit_line") };

	review_add_text(review, &result->details, member_text(row, "advice", NULL));
	LIST_FOREACH (known, result->related) {
		if (text_equal(known->place.path, edit.place.path) &&
		    known->place.line == edit.place.line)
			return;
	}
	if (edit.place.path)
		LIST_ADD(&review->arena, result->related, edit);
}

void review_add_coverage(struct review *review, const json_t *coverage)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (coverage_is_poor(coverage)) {
		add_coverage_text(&text, coverage);
		review_add_text(review, &review->warnings, buffer_text(&text));
	} else {
		review_add_text(review, &review->facts, member_text(coverage, "summary", NULL));
	}
}

/* Like results, such as two calls from one method to another, are numbered. */
static const char *fingerprint(struct review *review, const char *rule, const char *identity)
{
	AUTO_FREE char *key = xasprintf("%s %s", rule, identity);
	size_t *earlier = map_ensure_text(&review->fingerprints, key, sizeof(*earlier), NULL);
	AUTO_FREE char *numbered = xasprintf("%s %zu", key, (*earlier)++);
	AUTO_BUFFER struct buffer hex = { 0 };
	uint8_t digest[SHA256_SIZE];

	hash_sha256(span_of_text(numbered), digest);
	buffer_add_hex(&hex, span_of(digest, FINGERPRINT_SIZE));
	return arena_strdup(&review->arena, hex.data);
}

void review_set_origin(struct review *review, const char *origin)
{
	if (review->is_predicted || !text_equal(origin, origin_names[ORIGIN_PREDICTED]))
		return;
	review->is_predicted = true;
	review_add_text(
		review, &review->facts,
		"The verdicts are predicted: the code was compiled without being run, and so without profile data.");
}

void review_add(struct review *review, struct review_result result, const char *identity)
{
	if (review->is_predicted)
		review_add_text(review, &result.details,
				"This result rests on predicted verdicts.");
	result.fingerprint = fingerprint(review, result.rule.id, identity);
	LIST_ADD(&review->arena, review->results, result);
}

void result_add_lines(const struct review_result *result, struct buffer *text)
{
	buffer_add_text(text, result->message);
	LIST_FOREACH (detail, result->details)
		buffer_printf(text, "\n%s", *detail);
	LIST_FOREACH (related, result->related)
		buffer_printf(text, "\n%s: %s:%" PRId64, related->role, related->place.path,
			      related->place.line);
	LIST_FOREACH (rule, result->accept_rules)
		buffer_printf(text, "\nTo accept: %s", *rule);
}
