#include "query/request.h"

#include "common/clock.h"
#include "common/map.h"
#include "common/text.h"
#include "common/utf.h"
#include "query/catalog.h"
#include "query/parameters.h"
#include "query/reader.h"

#include <inttypes.h>
#include <stdio.h>

#define CANDIDATES_MAX 50

const char *request_text(const struct request *request, const char *name)
{
	const struct parameter_value *value = map_find_text(request->values, name);

	return value ? value->text : NULL;
}

int64_t request_number(const struct request *request, const char *name, int64_t if_absent)
{
	const struct parameter_value *value = map_find_text(request->values, name);

	return value ? value->number : if_absent;
}

int request_row_id(struct request *request, const char *thing, int64_t *id)
{
	const char *text = request->id ? request->id : "";
	uint64_t number;

	if (!text_to_u64(text, INT64_MAX, &number))
		return request_fail(request, FAILURE_NOT_FOUND, "no such %s: %.100s", thing, text);
	*id = (int64_t)number;
	return 0;
}

static void fail_if_interrupted(struct request *request)
{
	if (request->failure != FAILURE_NONE)
		return;
	if (atomic_load(&request->reader->cancelled)) {
		request->failure = FAILURE_UNAVAILABLE;
		error_format(&request->error, "the daemon is stopping");
	} else if (request->deadline && clock_monotonic() > request->deadline) {
		request->failure = FAILURE_TIMEOUT;
		error_format(&request->error,
			     "the query ran past the limit of %g s; narrow it with service, build "
			     "or since, or read the database with inlinewatch --db",
			     (double)request->environment->time_limit / SECOND);
	}
}

void request_set_failure(struct request *request, enum failure failure, const char *format, ...)
{
	va_list arguments;

	/* An interrupted look-up finds nothing, and must not be reported as "not found". */
	fail_if_interrupted(request);
	if (request->failure != FAILURE_NONE)
		return;
	request->failure = failure;
	va_start(arguments, format);
	vsnprintf(request->error.text, sizeof(request->error.text), format, arguments);
	va_end(arguments);
}

void request_add_candidate(struct request *request, const char *name)
{
	if (!request->candidates)
		request->candidates = json_array();
	if (json_array_size(request->candidates) < CANDIDATES_MAX)
		json_array_append_new(request->candidates, value_text(name));
}

int request_fail_naming(struct request *request, const char *parameter, int code,
			const struct error *error)
{
	enum failure failure = FAILURE_INTERNAL;

	if (code == -EINVAL)
		failure = FAILURE_BAD_PARAMETER;
	else if (code == -ENOTUNIQ)
		failure = FAILURE_AMBIGUOUS;
	else if (code == -ENOENT)
		failure = FAILURE_NOT_FOUND;
	if (failure == FAILURE_BAD_PARAMETER)
		request_set_failure(request, failure, "%s: %s", parameter, error->text);
	else
		request_set_failure(request, failure, "%s", error->text);
	return code;
}

bool request_stopped(struct request *request)
{
	fail_if_interrupted(request);
	return request->failure != FAILURE_NONE;
}

void reply_set(struct request *request, const char *name, json_t *value)
{
	json_object_set_new(request->document, name, value ? value : json_null());
}

void reply_set_all(struct request *request, json_t *object)
{
	json_object_update(request->document, object);
	json_decref(object);
}

json_t *value_text(const char *text)
{
	AUTO_BUFFER struct buffer repaired = { 0 };

	if (!text)
		return json_null();

	json_t *value = json_string(text);
	if (value)
		return value;
	buffer_add_valid_utf8(&repaired, span_of_text(text));
	return json_string(buffer_text(&repaired));
}

json_t *value_id(int64_t id)
{
	return json_sprintf("%" PRId64, id);
}

json_t *value_time(int64_t microseconds)
{
	char text[RFC3339_SIZE];

	clock_format(microseconds, text);
	return json_string(text);
}

json_t *value_callsite(int64_t caller, int64_t target, int64_t nth)
{
	return json_sprintf(CALLSITE_ID_FORMAT, caller, target, nth);
}
