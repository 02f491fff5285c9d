#include "api/routes/openapi.h"

#include "api/encode.h"
#include "api/request.h"
#include "common/map.h"

#define SCHEMAS "#/components/schemas/"

struct components {
	json_t *schemas;
	struct map names; /* of const char *, by the address of an array of fields */
	struct arena *arena;
};

static json_t *reference_to(const char *name)
{
	return json_pack("{s:o}", "$ref", json_sprintf(SCHEMAS "%s", name));
}

static json_t *list_choices(const char *const *choices)
{
	json_t *array = json_array();

	for (; *choices; choices++)
		json_array_append_new(array, json_string(*choices));
	return array;
}

static json_t *nullable(const char *type)
{
	return json_pack("{s:[s, s]}", "type", type, "null");
}

static json_t *nullable_array(json_t *items)
{
	json_t *schema = nullable("array");

	json_object_set_new(schema, "items", items);
	return schema;
}

static json_t *describe_object(struct components *components, const struct field *fields,
			       const char *name);

static json_t *describe_value(struct components *components, const struct field *field,
			      const char *owner)
{
	const char *name = arena_printf(components->arena, "%s.%s", owner, field->name);

	switch (field->type) {
	case FIELD_INTEGER:
		return nullable("integer");
	case FIELD_NUMBER:
		return nullable("number");
	case FIELD_BOOLEAN:
		return nullable("boolean");
	case FIELD_TEXTS:
		return nullable_array(json_pack("{s:s}", "type", "string"));
	case FIELD_OBJECT:
		return json_pack("{s:[o, {s:s}]}", "anyOf",
				 describe_object(components, field->fields, name), "type", "null");
	case FIELD_OBJECTS:
		return nullable_array(describe_object(components, field->fields, name));
	default:
		return nullable("string");
	}
}

static void add_properties(struct components *components, json_t *properties,
			   const struct field *fields, const char *owner)
{
	for (const struct field *field = fields; field && field->name; field++) {
		json_t *schema = describe_value(components, field, owner);

		if (field->type == FIELD_TIME)
			json_object_set_new(schema, "format", json_string("date-time"));
		if (field->choices && field->type == FIELD_TEXT) {
			json_t *choices = list_choices(field->choices);

			json_array_append_new(choices, json_null());
			json_object_set_new(schema, "enum", choices);
		}
		if (field->description)
			json_object_set_new(schema, "description", json_string(field->description));
		json_object_set_new(properties, field->name, schema);
	}
}

/* Each array of fields becomes one component, named after its first use, so it may be recursive. */
static json_t *describe_object(struct components *components, const struct field *fields,
			       const char *name)
{
	bool added;

	if (!fields)
		return json_pack("{s:s}", "type", "object");

	const char **known =
		map_ensure_id(&components->names, (uintptr_t)fields, sizeof(*known), &added);
	if (added) {
		json_t *properties = json_object();

		*known = name;
		add_properties(components, properties, fields, name);
		json_object_set_new(
			components->schemas, name,
			json_pack("{s:s, s:o}", "type", "object", "properties", properties));
	}
	return reference_to(*known);
}

static json_t *describe_list(struct components *components, const struct route *route)
{
	const char *row_name = arena_printf(components->arena, "%s.row", route->name);
	json_t *properties = json_pack(
		"{s:{s:s, s:o, s:s}, s:{s:[s, s], s:s}}", "items", "type", "array", "items",
		describe_object(components, route->fields, row_name), "description",
		"These are the rows of this page.", "next", "type", "string", "null", "description",
		"Pass this as after for the next page. It is null on the last.");

	add_properties(components, properties, route->extra_fields, route->name);
	return json_pack("{s:s, s:[s, s], s:o}", "type", "object", "required", "items", "next",
			 "properties", properties);
}

static void add_content(json_t *content, const char *type, json_t *schema)
{
	json_object_set_new(content, type,
			    json_pack("{s:o}", "schema",
				      schema ? schema : json_pack("{s:s}", "type", "string")));
}

static json_t *describe_content(struct components *components, const struct route *route)
{
	json_t *content = json_object();

	if (route->kind == ROUTE_RAW) {
		bool is_json = strcmp(route->content_type, "application/json") == 0;

		add_content(content, route->content_type,
			    is_json ? describe_object(components, NULL, NULL) : NULL);
		return content;
	}
	if (route->kind == ROUTE_LIST) {
		add_content(content, "application/json", describe_list(components, route));
		add_content(content, "application/x-ndjson", NULL);
		add_content(content, "text/csv", NULL);
	} else {
		add_content(content, "application/json",
			    describe_object(components, route->fields, route->name));
	}
	add_content(content, "text/plain", NULL);
	return content;
}

static json_t *describe_parameter_value(const struct parameter *parameter)
{
	switch (parameter->type) {
	case PARAMETER_INTEGER:
		return json_pack("{s:s, s:i, s:o*}", "type", "integer", "minimum", 0, "maximum",
				 parameter->maximum ? json_integer(parameter->maximum) : NULL);
	case PARAMETER_BOOLEAN:
		return json_pack("{s:s}", "type", "boolean");
	case PARAMETER_CHOICES:
		return json_pack("{s:s, s:{s:s, s:o}}", "type", "array", "items", "type", "string",
				 "enum", list_choices(parameter->choices));
	default:
		return json_pack("{s:s, s:o*, s:s*}", "type", "string", "enum",
				 parameter->choices ? list_choices(parameter->choices) : NULL,
				 "default", parameter->fallback);
	}
}

static json_t *describe_parameters(const struct route *route)
{
	const struct parameter *parameters[ROUTE_PARAMETERS_MAX];
	size_t count = route_parameters(route, parameters);
	json_t *array = json_array();

	if (strstr(route->path, "{id}"))
		json_array_append_new(
			array, json_pack("{s:s, s:s, s:s, s:b, s:{s:s}}", "name", "id", "in",
					 "path", "description", "Give an id from an earlier reply.",
					 "required", true, "schema", "type", "string"));
	for (size_t i = 0; i < count; i++) {
		const struct parameter *parameter = parameters[i];
		json_t *described = json_pack("{s:s, s:s, s:s*, s:b, s:o}", "name", parameter->name,
					      "in", "query", "description", parameter->description,
					      "required", parameter->required, "schema",
					      describe_parameter_value(parameter));

		if (parameter->type == PARAMETER_CHOICES)
			json_object_set_new(described, "explode", json_false());
		json_array_append_new(array, described);
	}
	return array;
}

static json_t *describe_route(struct components *components, const struct route *route)
{
	json_t *responses =
		json_pack("{s:{s:s, s:o}, s:{s:s}, s:{s:s, s:{s:{s:o}}}}", "200", "description",
			  route->summary, "content", describe_content(components, route), "304",
			  "description", "The reply has the ETag given in If-None-Match", "default",
			  "description", "An error", "content", "application/json", "schema",
			  reference_to("error"));

	return json_pack("{s:{s:s, s:s, s:s*, s:o, s:o}}", "get", "operationId", route->name,
			 "summary", route->summary, "description", route->description, "parameters",
			 describe_parameters(route), "responses", responses);
}

static const char skeleton[] =
	"{\"openapi\": \"3.1.0\","
	" \"info\": {\"title\": \"inlinewatch\", \"version\": \"" PACKAGE_VERSION "\","
	"  \"description\": \"The inlining decisions of the .NET JIT, by method and call site."
	" What is not known is null. See inlinewatch-api(7).\"},"
	" \"security\": [{}, {\"bearer\": []}, {\"basic\": []}],"
	" \"paths\": {},"
	" \"components\": {"
	"  \"securitySchemes\": {\"bearer\": {\"type\": \"http\", \"scheme\": \"bearer\"},"
	"   \"basic\": {\"type\": \"http\", \"scheme\": \"basic\"}},"
	"  \"schemas\": {\"error\": {\"type\": \"object\", \"required\": [\"error\"],"
	"   \"properties\": {\"error\": {\"type\": \"object\","
	"    \"description\": \"This says why the request failed.\","
	"    \"required\": [\"code\", \"message\"],"
	"    \"properties\": {\"code\": {\"type\": \"string\","
	"      \"description\": \"This names the kind of failure, for programs.\"},"
	"     \"message\": {\"type\": \"string\","
	"      \"description\": \"This names the cause, for people.\"},"
	"     \"candidates\": {\"type\": \"array\", \"items\": {\"type\": \"string\"},"
	"      \"description\": \"These are the names that may have been meant.\"}}}}}}}}";

void openapi_write(struct request *request, const struct route *const *routes)
{
	AUTO_JSON json_t *document = json_loads(skeleton, 0, NULL);
	struct components components = {
		.schemas = json_object_get(json_object_get(document, "components"), "schemas"),
		.arena = request->arena,
	};

	for (const struct route *const *route = routes; *route; route++)
		json_object_set_new(json_object_get(document, "paths"), (*route)->path,
				    describe_route(&components, *route));
	map_free(&components.names);
	encode_json(request->body, document);
	buffer_add_char(request->body, '\n');
}
