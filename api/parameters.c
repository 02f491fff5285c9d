#include "api/parameters.h"

#include "api/time_text.h"
#include "common/clock.h"
#include "common/map.h"
#include "common/quantity.h"
#include "common/text.h"
#include "common/utf.h"
#include "store/read/processes.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#define VALUE_LENGTH_MAX 16384
/* limit=all reads this many rows in each transaction, so that a slow client holds none open. */
#define STREAM_PART_ROWS 4000

void buffer_add_choices(struct buffer *buffer, const char *const *choices)
{
	for (size_t i = 0; choices[i]; i++) {
		if (i > 0)
			buffer_add_text(buffer, choices[i + 1] ? ", " : " or ");
		buffer_add_text(buffer, choices[i]);
	}
}

size_t parse_keys(const char *text, int64_t *keys, size_t capacity)
{
	for (size_t count = 0; count < capacity && isdigit((unsigned char)*text); count++) {
		char *end;

		errno = 0;
		keys[count] = strtoll(text, &end, 10);
		if (errno || keys[count] == INT64_MAX)
			return 0;
		if (*end == '\0')
			return count + 1;
		if (*end != '_' && *end != '-')
			return 0;
		text = end + 1;
	}
	return 0;
}

bool parse_site(const char *text, struct site_key *site)
{
	int64_t keys[3];

	if (parse_keys(text, keys, ARRAY_LENGTH(keys)) != ARRAY_LENGTH(keys))
		return false;
	*site = (struct site_key){ keys[0], keys[1], keys[2] };
	return true;
}

static bool parse_choice(const char *const *choices, const char *text, size_t length,
			 int64_t *index)
{
	for (*index = 0; choices[*index]; (*index)++) {
		if (strlen(choices[*index]) == length &&
		    strncasecmp(choices[*index], text, length) == 0)
			return true;
	}
	return false;
}

static bool parse_choices(const char *const *choices, const char *text, int64_t *bits)
{
	for (*bits = 0;; text++) {
		text += strspn(text, " ");

		size_t length = strcspn(text, ",");
		int64_t index;

		if (!parse_choice(choices, text, length, &index))
			return false;
		*bits |= (int64_t)1 << index;
		text += length;
		if (*text == '\0')
			return true;
	}
}

static bool parse_boolean(const char *text, int64_t *truth)
{
	static const char *const words[] = { "false", "true", "0", "1", "no", "yes", NULL };

	if (!parse_choice(words, text, strlen(text), truth))
		return false;
	*truth %= 2;
	return true;
}

static bool parse_value(const struct parameter *parameter, const char *text, int64_t *number)
{
	uint64_t integer = 0;

	switch (parameter->type) {
	case PARAMETER_INTEGER:
		if (!text_to_u64(text, parameter->maximum ? parameter->maximum : INT64_MAX,
				 &integer))
			return false;
		*number = (int64_t)integer;
		return true;
	case PARAMETER_BOOLEAN:
		return parse_boolean(text, number);
	case PARAMETER_CHOICE:
		return parse_choice(parameter->choices, text, strlen(text), number);
	case PARAMETER_CHOICES:
		return parse_choices(parameter->choices, text, number);
	case PARAMETER_TIME:
		return parse_time(text, clock_now(), number);
	case PARAMETER_DURATION:
		return parse_duration(text, DURATION_SECONDS, number) &&
		       (!parameter->maximum || *number <= parameter->maximum);
	default:
		return true;
	}
}

static void describe_expected(const struct parameter *parameter, struct buffer *expected)
{
	switch (parameter->type) {
	case PARAMETER_INTEGER:
		buffer_add_text(expected, "a whole number");
		if (parameter->maximum)
			buffer_printf(expected, " up to %" PRId64, parameter->maximum);
		break;
	case PARAMETER_BOOLEAN:
		buffer_add_text(expected, "true or false");
		break;
	case PARAMETER_TIME:
		buffer_add_text(expected, "a time such as 2026-03-01T09:30:00Z, a date, epoch "
					  "seconds or milliseconds, or an age such as 15m");
		break;
	case PARAMETER_DURATION:
		buffer_add_text(expected, "seconds, or a duration such as 30s, 5m, 2h or 1d");
		if (parameter->maximum)
			buffer_printf(expected, ", up to %" PRId64 "s",
				      parameter->maximum / SECOND);
		break;
	default:
		buffer_add_choices(expected, parameter->choices);
	}
}

static int set_value(struct request *request, const struct parameter *parameter, const char *text)
{
	const char *name = parameter->name;
	struct parameter_value value = { .text = text };

	if (*text == '\0')
		return request_fail(request, FAILURE_BAD_PARAMETER, "%s: needs a value", name);
	if (strlen(text) > VALUE_LENGTH_MAX)
		return request_fail(request, FAILURE_BAD_PARAMETER, "%s: is longer than %d bytes",
				    name, VALUE_LENGTH_MAX);
	if (!utf8_is_valid(span_of_text(text)))
		return request_fail(request, FAILURE_BAD_PARAMETER, "%s: is not UTF-8", name);
	if (!parse_value(parameter, text, &value.number)) {
		AUTO_BUFFER struct buffer expected = { 0 };

		describe_expected(parameter, &expected);
		return request_fail(request, FAILURE_BAD_PARAMETER,
				    "%s: expected %s, not \"%.100s\"", name, expected.data, text);
	}
	if (parameter->type == PARAMETER_CHOICE)
		value.text = parameter->choices[value.number];
	memcpy(map_ensure_text(&request->values, name, sizeof(value), NULL), &value, sizeof(value));
	return 0;
}

static int check_argument(struct request *request, const struct parameter *const *parameters,
			  size_t count, const struct argument *argument)
{
	const char *names[ROUTE_PARAMETERS_MAX + 1] = { 0 };
	AUTO_BUFFER struct buffer known = { 0 };

	if (map_find_text(&request->values, argument->name))
		return request_fail(request, FAILURE_BAD_PARAMETER, "%s: is given twice",
				    argument->name);
	for (size_t i = 0; i < count; i++) {
		if (strcmp(parameters[i]->name, argument->name) == 0)
			return set_value(request, parameters[i], argument->value);
		names[i] = parameters[i]->name;
	}
	buffer_add_choices(&known, names);
	return request_fail(request, FAILURE_BAD_PARAMETER,
			    "%.100s: unknown parameter; %s takes %s", argument->name,
			    request->route->path, count ? known.data : "none");
}

static int check_page(struct request *request, struct reply_form *form)
{
	const char *limit = request_text(request, "limit");
	const char *after = request_text(request, "after");
	uint64_t rows = STREAM_PART_ROWS;

	form->streams = strcmp(limit, "all") == 0;
	if (!form->streams && (!text_to_u64(limit, PAGE_LIMIT_MAX, &rows) || rows == 0))
		return request_fail(request, FAILURE_BAD_PARAMETER,
				    "limit: expected 1 to %d, or all, not \"%.100s\"",
				    PAGE_LIMIT_MAX, limit);
	if (after && parse_keys(after, request->page.after, POSITION_KEYS) == 0)
		return request_fail(request, FAILURE_BAD_PARAMETER,
				    "after: expected an earlier reply's next or cursor, not "
				    "\"%.100s\"",
				    after);
	request->page.limit = rows;
	request->page.continued = after != NULL;
	request->page.descending = text_equal(request_text(request, "order"), "desc");
	return 0;
}

static int check_format(struct request *request, struct reply_form *form)
{
	form->format = (enum format)request_number(request, "format",
						   form->streams ? FORMAT_NDJSON : FORMAT_JSON);
	if (form->streams && form->format != FORMAT_NDJSON && form->format != FORMAT_CSV)
		return request_fail(request, FAILURE_BAD_PARAMETER,
				    "limit: all needs format=ndjson or format=csv");
	if (form->format == FORMAT_CSV && request->route->kind != ROUTE_LIST)
		return request_fail(request, FAILURE_BAD_PARAMETER,
				    "format: csv is for lists; this reply has json and text");
	return 0;
}

int parameters_check(struct request *request, const struct arguments *arguments,
		     struct reply_form *form)
{
	const struct parameter *parameters[ROUTE_PARAMETERS_MAX];
	size_t count = route_parameters(request->route, parameters);

	for (size_t i = 0; arguments && i < arguments->count; i++) {
		if (check_argument(request, parameters, count, &arguments->items[i]) < 0)
			return -EINVAL;
	}
	for (size_t i = 0; i < count; i++) {
		const struct parameter *parameter = parameters[i];

		if (request_text(request, parameter->name))
			continue;
		if (parameter->required)
			return request_fail(request, FAILURE_BAD_PARAMETER, "%s: is required",
					    parameter->name);
		if (parameter->fallback && set_value(request, parameter, parameter->fallback) < 0)
			return -EINVAL;
	}
	if (request->route->kind == ROUTE_LIST && check_page(request, form) < 0)
		return -EINVAL;
	return check_format(request, form);
}

static int resolve_service_and_build(struct request *request)
{
	unsigned filters = request->route->filters;
	struct filter *filter = &request->filter;
	const char *build = filters & FILTER_BUILD ? request_text(request, "build") : NULL;
	/* A route may read `service` itself, but a build is always looked for within it. */
	const char *service =
		(filters & FILTER_SERVICE) || build ? request_text(request, "service") : NULL;

	if (service && find_service(request->reader, service, &filter->service) < 0)
		return -EINVAL;
	if (!build)
		return 0;
	if (find_build(request->reader, "build", build, filter->service, &filter->build) < 0)
		return -EINVAL;
	filter->service = stored_build(request->reader, filter->build)->service;
	return 0;
}

int parameters_resolve_filter(struct request *request)
{
	struct filter *filter = &request->filter;
	const struct process_names names = {
		.pid = request_number(request, "pid", 0),
		.namespace = request_text(request, "namespace"),
		.pod = request_text(request, "pod"),
		.node = request_text(request, "node"),
	};

	filter->processes = processes_named(request->reader, &names);
	filter->since = request_number(request, "since", 0);
	filter->until = request_number(request, "until", INT64_MAX);
	filter->own = text_equal(request_text(request, "scope"), "own");
	if (names.pid == 0 && request_text(request, "pid"))
		return request_fail(request, FAILURE_BAD_PARAMETER, "pid: must be 1 or more");
	if (filter->since > filter->until)
		return request_fail(request, FAILURE_BAD_PARAMETER, "since: is later than until");
	return resolve_service_and_build(request);
}
