#include "analysis/advice/author.h"

#include "collector/placing/placed.h"
#include "common/text.h"
#include "dotnet/names/method_name.h"
#include "store/read/generated_files.h"

bool is_dynamic_method(const struct stored_method *method)
{
	return text_equal(method->type, DYNAMIC_TYPE);
}

/* The second form is that of a state machine whose source method was not found. */
bool is_state_machine(const struct stored_method *method)
{
	return text_ends_with(method->part, STATE_MACHINE_PART) ||
	       (text_equal(method->name, "MoveNext") && strpbrk(method->type, "$@"));
}

static bool has_lines(struct reader *reader, const struct stored_body *body)
{
	return !stored_module(reader, body->module)->no_lines;
}

/* Compilers mark lambdas and state machines as theirs too, but those hold the user's statements. */
static enum author code_author(struct reader *reader, const struct stored_body *body)
{
	const struct stored_method *method = stored_method(reader, body->method);

	if (is_dynamic_method(method))
		return AUTHOR_TOOL;
	if (!body->module)
		return AUTHOR_UNKNOWN;
	if (!(body->flags & BODY_OWN))
		return AUTHOR_LIBRARY;
	if ((body->flags & BODY_BY_GENERATOR) ||
	    ((body->flags & BODY_BY_COMPILER) && !*method->part))
		return AUTHOR_TOOL;
	return has_lines(reader, body) && !body->file ? AUTHOR_TOOL : AUTHOR_USER;
}

/* Of the parts that a method is compiled into, only C#'s lambdas and local functions take
 * attributes. */
static bool is_fixed_part(struct reader *reader, const struct stored_body *body)
{
	static const char *const members[] = { "..ctor(", "..cctor(", ".System.", ".Finally",
					       ".SetStateMachine(" };
	const struct stored_method *method = stored_method(reader, body->method);
	const char *path = file_path(reader, body->file) ?: "";

	for (size_t i = 0; i < ARRAY_LENGTH(members); i++) {
		if (strstr(method->part, members[i]))
			return true;
	}
	return is_state_machine(method) ||
	       (*method->part && (text_ends_with(path, ".fs") || text_ends_with(path, ".vb")));
}

enum author method_author(struct reader *reader, const struct stored_body *body)
{
	enum author author = code_author(reader, body);

	if (author == AUTHOR_USER &&
	    (is_fixed_part(reader, body) || file_is_generated(reader, body->file)))
		return AUTHOR_TOOL;
	return author;
}

static bool was_added(struct locator *locator, struct reader *reader,
		      const struct stored_body *body, const struct stored_call *call)
{
	return call->site.target && has_lines(reader, body) && call->statement.start.line == 0 &&
	       locate_call(locator, reader, body, call).start.line == 0;
}

enum author call_author(struct locator *locator, struct reader *reader,
			const struct stored_body *body, const struct stored_call *call)
{
	enum author author = code_author(reader, body);

	if (author == AUTHOR_USER && (was_added(locator, reader, body, call) ||
				      file_is_generated(reader, call_file(body, call))))
		return AUTHOR_TOOL;
	return author;
}
