#include "api/request.h"

#include "api/parameters.h"
#include "common/text.h"

const char *request_text(const struct request *request, const char *name)
{
	const struct parameter_value *value = map_find_text(&request->values, name);

	return value ? value->text : NULL;
}

int64_t request_number(const struct request *request, const char *name, int64_t if_absent)
{
	const struct parameter_value *value = map_find_text(&request->values, name);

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

void reply_describe(struct request *request, const void *document)
{
	const struct route *route = request->route;
	const struct field *fields =
		route->kind == ROUTE_LIST ? route->extra_fields : route->fields;

	json_object_update_new(request->document, fields_object(request->reader, fields, document));
}

void reply_describe_briefly(struct request *request, const void *document)
{
	fields_write_brief(request->body, request->reader, request->route->fields, document);
	buffer_add_char(request->body, '\n');
}
