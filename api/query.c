#include "api/query.h"

#include "api/encode.h"
#include "api/parameters.h"
#include "api/printer.h"
#include "api/rows.h"
#include "store/read/recording.h"

static const char *const content_types[] = {
	[FORMAT_JSON] = "application/json",
	[FORMAT_NDJSON] = "application/x-ndjson",
	[FORMAT_CSV] = "text/csv; charset=utf-8",
	[FORMAT_TEXT] = "text/plain; charset=utf-8",
};

static const struct {
	unsigned status;
	const char *code;
} failures[] = {
	[FAILURE_BAD_PARAMETER] = { 400, "bad_parameter" },
	[FAILURE_AMBIGUOUS] = { 400, "ambiguous" },
	[FAILURE_NOT_FOUND] = { 404, "not_found" },
	[FAILURE_TIMEOUT] = { 503, "timeout" },
	[FAILURE_UNAVAILABLE] = { 503, "unavailable" },
	[FAILURE_INTERNAL] = { 500, "internal" },
};

void answer_free(struct answer *answer)
{
	buffer_free(&answer->body);
	free(answer->next);
	free(answer->cursor);
	*answer = (struct answer){ 0 };
}

void answer_fail(struct answer *answer, unsigned status, const char *code, const char *message,
		 json_t *candidates)
{
	AUTO_JSON json_t *reply =
		json_pack("{s:{s:s, s:o, s:O*}}", "error", "code", code, "message",
			  value_text(message), "candidates", candidates);

	answer_free(answer);
	answer->status = status;
	answer->content_type = content_types[FORMAT_JSON];
	encode_json(&answer->body, reply);
	buffer_add_char(&answer->body, '\n');
}

static void note_result(struct request *request, int result)
{
	if (result < 0)
		reader_set_failure(request->reader, FAILURE_INTERNAL, "the query failed: %s",
				   strerror(-result));
}

static void print_reply(const struct route *route, const json_t *reply, struct printer *printer)
{
	if (route->print_text) {
		route->print_text(printer, reply);
	} else if (route->kind == ROUTE_LIST) {
		print_table(printer, route->fields, json_object_get(reply, "items"));
	} else {
		print_members(printer, route->fields, reply);
	}
}

void query_render(const struct route *route, const json_t *reply, enum format format, bool color,
		  struct buffer *output)
{
	AUTO_BUFFER struct buffer rendered = { 0 };
	struct rows rows = { .fields = route->fields, .format = format, .output = &rendered };
	const json_t *items = json_object_get(reply, "items");

	if (format == FORMAT_TEXT) {
		struct printer printer = { .output = output, .color = color };

		print_reply(route, reply, &printer);
		/* A table has a column for that. */
		if (route->print_text)
			print_origin_note(&printer, reply);
		if (legend_is_empty(&printer.legend))
			return;
		print_line_end(&printer);
		print_legend(&printer);
	} else if (route->kind != ROUTE_LIST) {
		encode_json(output, reply);
		buffer_add_char(output, '\n');
	} else {
		rows_begin(&rows, true);
		for (size_t i = 0; i < json_array_size(items); i++)
			rows_add_object(&rows, json_array_get(items, i));
		rows_end(&rows, reply, true);
		buffer_add(output, buffer_text(&rendered), rendered.size);
	}
}

static void turn_into_text(const struct route *route, struct answer *answer)
{
	AUTO_JSON json_t *reply = json_loadb(answer->body.data, answer->body.size, 0, NULL);

	buffer_clear(&answer->body);
	query_render(route, reply, FORMAT_TEXT, false, &answer->body);
	if (answer->next)
		buffer_printf(&answer->body, "(more rows follow: after=%s)\n", answer->next);
}

static void run_list(struct request *request, struct reply_form form, bool with_header,
		     struct answer *answer)
{
	struct rows rows = {
		.fields = request->route->fields,
		.format = form.format == FORMAT_TEXT ? FORMAT_JSON : form.format,
		.output = &answer->body,
	};

	request->rows = &rows;
	json_object_set_new(request->document, "next", json_null());
	rows_begin(&rows, with_header);
	note_result(request, request->route->run(request));
	request->rows = NULL;

	if (rows.has_more) {
		answer->next = rows_position_text(&rows);
		json_object_set_new(request->document, "next", value_text(answer->next));
	}
	rows_end(&rows, request->document, with_header);
	answer->row_count = rows.count;
	answer->cursor = xstrdup(member_text(request->document, "cursor", NULL));
	answer->is_partial = form.streams && rows.has_more;
	answer->wait = request_number(request, "wait", 0);
	if (form.format == FORMAT_TEXT)
		turn_into_text(request->route, answer);
}

static void run_route(struct request *request, const struct query *query, struct answer *answer)
{
	const struct route *route = query->route;
	struct reply_form form = { 0 };

	if (parameters_check(request, query->arguments, &form) < 0 ||
	    parameters_resolve_filter(request) < 0)
		return;
	answer->status = 200;
	answer->content_type =
		route->kind == ROUTE_RAW ? route->content_type : content_types[form.format];
	if (route->kind == ROUTE_LIST) {
		run_list(request, form, !query->continues_stream, answer);
		return;
	}
	note_result(request, route->run(request));
	if (route->kind != ROUTE_DOCUMENT || reader_failure(request->reader)->kind != FAILURE_NONE)
		return;
	if (answer->body.size == 0)
		query_render(route, request->document, form.format, false, &answer->body);
	else if (form.format == FORMAT_TEXT)
		turn_into_text(route, answer);
}

static void answer_with_failure(struct answer *answer, const struct read_failure *failure)
{
	AUTO_JSON json_t *candidates = failure->candidates.count ? json_array() : NULL;

	LIST_FOREACH (name, failure->candidates)
		json_array_append_new(candidates, value_text(*name));
	answer_fail(answer, failures[failure->kind].status, failures[failure->kind].code,
		    failure->error.text, candidates);
}

void query_run(struct reader *reader, const struct query *query, struct answer *answer)
{
	static const struct query_environment no_environment;
	struct request request = {
		.route = query->route,
		.id = query->id,
		.reader = reader,
		.arena = reader_arena(reader),
		.environment = query->environment ?: &no_environment,
		.body = &answer->body,
		.document = json_object(),
	};

	answer_free(answer);
	reader_begin(reader, request.environment->time_limit);
	if (request.environment->live && request.environment->live->recording_problem[0])
		reader_note_failing_writer(reader);
	run_route(&request, query, answer);
	if (reader_failure(reader)->kind != FAILURE_NONE)
		answer_with_failure(answer, reader_failure(reader));
	json_decref(request.document);
	map_free(&request.values);
	reader_end(reader, NULL);
}
