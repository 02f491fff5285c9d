#include "analysis/explain/precompiled.h"

#include "analysis/coverage/native_use.h"
#include "store/read/listed_methods.h"
#include "store/read/recording.h"

#define LISTED_MAX 100

const char *const precompiled_states[] = { "in_use",  "maybe_in_use", "replaced",
					   "no_code", "unknown",      NULL };

struct inquiry {
	struct rereader *rereader;
	struct reader *reader;
	const struct subject *subject;
	const struct build_file *file;
	int64_t module; /* 0 if the build has no body in the file */
	struct precompiled_code code;
	uint32_t row;
	struct explained_precompiled *result;
};

/* Returns why that failed, or NULL. */
static const char *read_from_file(struct inquiry *inquiry)
{
	struct arena *arena = reader_arena(inquiry->reader);
	const struct reread_file *file = reread(inquiry->rereader, inquiry->file);
	const char *path = inquiry->file->place.path;
	struct error error;

	if (file->problem)
		return file->problem;
	/* The hash of its content leaves the machine code out. */
	if (file->image.size != (uint64_t)inquiry->file->size)
		return arena_printf(arena, "%s: it was precompiled anew since", path);
	if (precompiled_read(&file->image, file->assembly, arena, &inquiry->code, &error) < 0)
		return arena_printf(arena, "%s: %s", path, error.text);
	inquiry->row = token_row(subject_token(file, inquiry->subject));
	return inquiry->row ? NULL : "no one method there has its name";
}

static bool was_compiled(const struct inquiry *inquiry, const struct stored_body *body)
{
	int64_t build = inquiry->subject->build.id;
	enum tier at_attach = tier_at_attach(inquiry->reader, build, body->method);

	if (at_attach != TIER_UNKNOWN && at_attach != TIER_PRECOMPILED)
		return true;
	return body->id && (body_root_code(inquiry->reader, build, body->id) != ROOT_HAS_NONE ||
			    body_sightings(inquiry->reader, build, body->id).count > 0);
}

static const char *name_from_file(const struct inquiry *inquiry, uint32_t token)
{
	struct arena *arena = reader_arena(inquiry->reader);
	const struct reread_file *file = reread(inquiry->rereader, inquiry->file);
	AUTO_BUFFER struct buffer text = { 0 };
	struct method_name name;

	if (file->problem || !method_name_of_token(file->namer, token, arena, &name))
		return NULL;
	method_name_print(&name, &text);
	return arena_strdup(arena, buffer_text(&text));
}

static void add_method(const struct inquiry *inquiry, uint32_t row, struct image_methods *methods)
{
	uint32_t token = token_make(TABLE_METHOD_DEF, row);

	if (methods->count++ >= LISTED_MAX)
		return;

	const struct stored_body *body = body_of_token(inquiry->reader, inquiry->module, token);
	const struct image_method method = {
		.id = body->method,
		.name = method_name(inquiry->reader, body->method)
				?: name_from_file(inquiry, token),
		.is_replaced = was_compiled(inquiry, body),
		.origin = ORIGIN_PRECOMPILED,
	};
	LIST_ADD(reader_arena(inquiry->reader), methods->listed, method);
}

static void add_inlines(const struct inquiry *inquiry)
{
	struct explained_precompiled *result = inquiry->result;

	result->callees.count = result->roots.count = result->foreign_callees = 0;
	LIST_FOREACH (item, inquiry->code.inlines) {
		if (item->root == inquiry->row && item->callee == 0)
			result->foreign_callees++;
		else if (item->root == inquiry->row)
			add_method(inquiry, item->callee, &result->callees);
		if (item->callee == inquiry->row)
			add_method(inquiry, item->root, &result->roots);
	}
}

static void conclude(const struct inquiry *inquiry, enum precompiled_state state,
		     const char *detail)
{
	inquiry->result->state = state;
	inquiry->result->detail = detail;
}

/* The runtime listed it as precompiled when we attached, and nothing has been missed since. */
static bool is_known_from_rundown(const struct inquiry *inquiry)
{
	int64_t build = inquiry->subject->build.id;

	if (build_recording(inquiry->reader, build)->has_expired)
		return false;
	LIST_FOREACH (gap, build_recording(inquiry->reader, build)->gaps) {
		if (gap->kind != GAP_LATE)
			return false;
	}
	return tier_at_attach(inquiry->reader, build, inquiry->subject->method.id) ==
	       TIER_PRECOMPILED;
}

/* Of a method that is not generic, has code in the image, and was not seen to be compiled. */
static void judge_use(const struct inquiry *inquiry)
{
	int64_t build = inquiry->subject->build.id;

	if (is_known_from_rundown(inquiry))
		conclude(
			inquiry, PRECOMPILED_IN_USE,
			"It runs precompiled: it did when we attached, and the JIT has not replaced it.");
	else if (image_use(inquiry->reader, build, inquiry->file) != IMAGE_USED)
		conclude(
			inquiry, PRECOMPILED_MAYBE_IN_USE,
			"It is precompiled, but we did not see the image being loaded. So the runtime "
			"may have rejected that code, or the JIT may have replaced it.");
	else if (gap_hiding_root(inquiry->reader, build, &inquiry->subject->body).cause ||
		 build_recording(inquiry->reader, build)->has_expired)
		conclude(
			inquiry, PRECOMPILED_MAYBE_IN_USE,
			"It runs precompiled, unless the JIT compiled it during a gap in the recording.");
	else
		conclude(
			inquiry, PRECOMPILED_IN_USE,
			"It runs precompiled, if it runs: the runtime uses the image's code, and the "
			"JIT has not replaced it.");
}

static void judge_state(const struct inquiry *inquiry)
{
	const struct explained_precompiled *result = inquiry->result;
	enum native_code code = precompiled_method(&inquiry->code, inquiry->row);

	if (inquiry->code.kind == IMAGE_IN_COMPOSITE)
		conclude(
			inquiry, PRECOMPILED_UNKNOWN,
			"Its assembly is part of a composite image, which inlinewatch does not read.");
	else if (code == NATIVE_CODE_NONE || code == NATIVE_CODE_ONLY_INLINED)
		conclude(
			inquiry, PRECOMPILED_NO_CODE,
			"Its assembly is precompiled, but has no code of its own for this method.");
	else if (code != NATIVE_CODE_WHOLE && result->callees.count + result->foreign_callees > 0)
		conclude(
			inquiry, PRECOMPILED_MAYBE_IN_USE,
			"It is generic or has runtime async, and some form of it is precompiled. Which "
			"forms those are, and whether they are the ones that run, is unknown.");
	else if (code != NATIVE_CODE_WHOLE)
		conclude(
			inquiry, PRECOMPILED_UNKNOWN,
			"It is generic or has runtime async. Whether any form of it is precompiled is "
			"unknown.");
	else if (was_compiled(inquiry, &inquiry->subject->body))
		conclude(
			inquiry, PRECOMPILED_REPLACED,
			"It has precompiled code, but the JIT has compiled it too, and that code takes "
			"over.");
	else
		judge_use(inquiry);
}

const struct explained_precompiled *explain_precompiled(struct rereader *rereader,
							const struct subject *subject)
{
	struct reader *reader = rereader->reader;
	struct inquiry inquiry = { rereader, reader, subject, subject_file(reader, subject),
				   .row = token_row(subject->body.token) };

	if (subject->build.origin != ORIGIN_OBSERVED ||
	    image_use(reader, subject->build.id, inquiry.file) == IMAGE_UNUSED)
		return NULL;

	const struct precompiled_code *stored =
		inquiry.row ? stored_precompiled(reader, inquiry.file) : NULL;
	if (!stored && !subject->no_data.cause)
		return NULL;
	inquiry.module = module_of_file(reader, subject->build.id, inquiry.file);
	inquiry.result = arena_alloc(reader_arena(reader), sizeof(*inquiry.result));
	*inquiry.result = (struct explained_precompiled){ .origin = ORIGIN_PRECOMPILED,
							  .callees.count = NO_VALUE,
							  .foreign_callees = NO_VALUE,
							  .roots.count = NO_VALUE };
	if (stored)
		inquiry.code = *stored;

	const char *problem = stored ? NULL : read_from_file(&inquiry);
	if (problem) {
		conclude(&inquiry, PRECOMPILED_UNKNOWN,
			 arena_printf(reader_arena(reader),
				      "Its assembly is precompiled, but cannot be read again: %s.",
				      problem));
		return inquiry.result;
	}
	if (inquiry.code.kind == IMAGE_LISTS_INLINES)
		add_inlines(&inquiry);
	judge_state(&inquiry);
	return inquiry.result;
}
