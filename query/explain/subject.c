#include "query/explain/subject.h"

#include "query/sql.h"
#include "store/flags.h"

/* How many of a much-used method's decisions are tried, to find a build that has one. */
#define DECISIONS_TRIED "2000"

const struct parameter subject_parameters[] = {
	{ "q", PARAMETER_METHOD, .description = "The method.", .required = true },
	{ 0 },
};

json_t *value_known_id(int64_t id)
{
	return id != 0 ? value_id(id) : json_null();
}

json_t *value_positive(int64_t number)
{
	return number > 0 ? json_integer(number) : json_null();
}

json_t *value_known_size(int64_t size)
{
	return size >= 0 ? json_integer(size) : json_null();
}

static const char *kept_text(struct request *request, const struct sql *row, int column)
{
	return arena_strdup(request->arena, sql_text(row, column));
}

struct subject_build subject_read_build(struct request *request, int64_t build)
{
	AUTO_SQL struct sql *row = sql_select(
		request, "SELECT service, hash, label, runtime, samples FROM build WHERE id = ?1",
		build);

	if (!sql_next(row))
		return (struct subject_build){ 0 };
	return (struct subject_build){
		.id = build,
		.service = sql_integer(row, 0),
		.hash = kept_text(request, row, 1),
		.label = kept_text(request, row, 2),
		.runtime = kept_text(request, row, 3),
		.samples = sql_integer(row, 4),
	};
}

static bool read_method(struct request *request, int64_t method, struct subject *subject)
{
	AUTO_SQL struct sql *row =
		sql_select(request,
			   "SELECT n.name, n.assembly, m.name, m.part FROM method m"
			   " JOIN method_name n ON n.id = m.id WHERE m.id = ?1",
			   method);

	*subject = (struct subject){ .method = method, .name = "", .member = "", .part = "" };
	subject->il_size = -1;
	if (!sql_next(row))
		return false;
	subject->name = kept_text(request, row, 0);
	subject->assembly = kept_text(request, row, 1);
	subject->member = kept_text(request, row, 2);
	subject->part = kept_text(request, row, 3);
	return true;
}

struct subject subject_of_body(struct request *request, struct subject_build build, int64_t body)
{
	AUTO_SQL struct sql *row = sql_select(
		request,
		"SELECT y.method, y.module, o.flags, o.no_lines, y.flags, coalesce(y.il_size, -1),"
		" y.file, y.line, y.end_line"
		" FROM body y LEFT JOIN module o ON o.id = y.module WHERE y.id = ?1",
		body);
	struct subject subject;
	bool found = sql_next(row);

	read_method(request, found ? sql_integer(row, 0) : 0, &subject);
	subject.build = build;
	if (!found)
		return subject;
	subject.body = body;
	subject.module = sql_integer(row, 1);
	subject.module_flags = (unsigned)sql_integer(row, 2);
	subject.no_lines = kept_text(request, row, 3);
	subject.flags = (unsigned)sql_integer(row, 4);
	subject.il_size = sql_integer(row, 5);
	subject.file = sql_integer(row, 6);
	subject.line = sql_integer(row, 7);
	subject.end_line = sql_integer(row, 8);
	return subject;
}

struct placing {
	int64_t build;
	int64_t body;
};

static bool appears_in_final_code(struct request *request, struct placing placing)
{
	return sql_scalar(request,
			  "SELECT EXISTS (SELECT 1 FROM tree t CROSS JOIN build_tree f"
			  "  ON f.build = ?1 AND f.tree = t.id WHERE t.root = ?2)"
			  " OR EXISTS (SELECT 1 FROM (SELECT tree FROM node WHERE callee = ?2"
			  "  ORDER BY tree DESC LIMIT " DECISIONS_TRIED ") n"
			  "  CROSS JOIN build_tree f ON f.build = ?1 AND f.tree = n.tree)",
			  placing.build, placing.body);
}

/* Of each service's newest build with the method, the newest in which the JIT met it. */
static struct placing place_resolved(struct request *request, int64_t method)
{
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT id, body FROM (SELECT b.id, y.id AS body, b.last_started,"
		"  rank() OVER (PARTITION BY b.service ORDER BY b.last_started DESC, b.id DESC) AS age"
		"  FROM body y CROSS JOIN build b"
		"  CROSS JOIN build_module m ON m.build = b.id AND m.module = y.module"
		"  WHERE y.method = ?1 AND ?2 IN (0, b.service) AND ?3 IN (0, b.id))"
		" WHERE age = 1 ORDER BY last_started DESC, body DESC",
		method, request->filter.service, request->filter.build);
	struct placing newest = { 0 };

	while (sql_next(rows)) {
		struct placing placing = { sql_integer(rows, 0), sql_integer(rows, 1) };

		if (appears_in_final_code(request, placing))
			return placing;
		if (newest.build == 0)
			newest = placing;
	}
	return newest;
}

/* A method without a module belongs to the builds that compiled it or called it. */
static struct placing place_unresolved(struct request *request, int64_t method)
{
	int64_t body = sql_scalar(
		request, "SELECT id FROM body WHERE method = ?1 AND module IS NULL", method);
	int64_t build = sql_scalar(
		request,
		"SELECT b.id FROM (SELECT id AS tree FROM tree WHERE root = ?1 UNION"
		"  SELECT * FROM (SELECT tree FROM node WHERE callee = ?1"
		"   ORDER BY tree DESC LIMIT " DECISIONS_TRIED ")) t"
		" CROSS JOIN build_tree f ON f.tree = t.tree CROSS JOIN build b ON b.id = f.build"
		" WHERE ?2 IN (0, b.service) AND ?3 IN (0, b.id) ORDER BY b.last_started DESC LIMIT 1",
		body, request->filter.service, request->filter.build);

	if (build == 0)
		build = sql_scalar(request,
				   "SELECT id FROM build WHERE ?1 IN (0, service) AND ?2 IN (0, id)"
				   " ORDER BY last_started DESC, id DESC LIMIT 1",
				   request->filter.service, request->filter.build);
	return (struct placing){ build, body };
}

int subject_find(struct request *request, int64_t method, struct subject *ret)
{
	struct placing placing;

	if (!read_method(request, method, ret))
		return request_fail(request, FAILURE_NOT_FOUND, "no such method: %" PRId64, method);
	placing = place_resolved(request, method);
	if (placing.body == 0)
		placing = place_unresolved(request, method);
	ret->build = subject_read_build(request, placing.build);
	if (placing.body != 0)
		*ret = subject_of_body(request, ret->build, placing.body);
	return 0;
}

int subject_of_path(struct request *request, struct subject *ret)
{
	int64_t method;
	int result = request_row_id(request, "method", &method);

	return result < 0 ? result : subject_find(request, method, ret);
}

int subject_of_parameter(struct request *request, enum naming_preference preference,
			 struct subject *ret)
{
	int64_t method;

	if (request_one_method(request, "q", preference, &method) < 0)
		return -EINVAL;
	return subject_find(request, method, ret);
}

json_t *subject_object(struct request *request, const struct subject *subject)
{
	AUTO_SQL struct sql *file =
		sql_select(request, "SELECT path FROM file WHERE id = ?1", subject->file);
	struct no_data no_data = subject_no_data(request, subject);
	const struct subject_build *build = &subject->build;
	json_t *object = json_object();

	json_object_set_new(object, "id", value_id(subject->method));
	json_object_set_new(object, "name", value_text(subject->name));
	json_object_set_new(object, "assembly", value_text(subject->assembly));
	json_object_set_new(object, "service",
			    value_text(catalog_service_name(request, build->service)));
	json_object_set_new(object, "build", value_text(build->hash));
	json_object_set_new(object, "label", value_text(build->label));
	json_object_set_new(object, "runtime", value_text(build->runtime));
	json_object_set_new(object, "own", json_boolean(subject->flags & BODY_OWN));
	json_object_set_new(object, "il_size", value_known_size(subject->il_size));
	json_object_set_new(object, "file_id", value_known_id(subject->file));
	json_object_set_new(object, "file", value_text(sql_next(file) ? sql_text(file, 0) : NULL));
	json_object_set_new(object, "line", value_positive(subject->line));
	json_object_set_new(object, "end_line", value_positive(subject->end_line));
	json_object_set_new(object, "no_lines", value_text(subject->no_lines));
	json_object_set_new(object, "no_data", value_text(no_data.cause));
	json_object_set_new(object, "no_data_detail", value_text(no_data.detail));
	return object;
}
