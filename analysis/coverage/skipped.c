#include "analysis/coverage/skipped.h"

#include "analysis/coverage/diagnosis.h"
#include "common/buffer.h"
#include "common/text.h"
#include "store/read/decisions.h"

#define ASSEMBLIES_NAMED_MAX 5

const char *skipping_cause(const struct unread_file *file)
{
	return text_starts_with(file->cause, PROBLEM_SKIPPED)
		       ? file->cause + strlen(PROBLEM_SKIPPED)
		       : NULL;
}

struct no_data why_skipped(struct reader *reader, int64_t build)
{
	AUTO_BUFFER struct buffer text = { 0 };
	size_t count = 0;

	LIST_FOREACH (file, build_recording(reader, build)->unread) {
		if (skipping_cause(file) && count++ < ASSEMBLIES_NAMED_MAX)
			buffer_printf(&text, "`inlinewatch analyze` skipped %s: %s. ", file->path,
				      skipping_cause(file));
	}
	if (count == 0)
		return (struct no_data){ 0 };

	bool is_debug = own_debug_assembly(reader, build);

	if (count > ASSEMBLIES_NAMED_MAX)
		buffer_printf(&text, "It skipped %zu more. ", count - ASSEMBLIES_NAMED_MAX);
	buffer_printf(&text, "%s, or leave the assembly out with --exclude.",
		      is_debug ? "Build with -c Release" : "Mend that");
	return (struct no_data){ no_data_causes[is_debug ? CAUSE_DEBUG_BUILD : CAUSE_NOT_ANALYZED],
				 arena_strdup(reader_arena(reader), buffer_text(&text)) };
}

const char *own_debug_assembly(struct reader *reader, int64_t build)
{
	struct ids modules = build_modules(reader, build);

	LIST_FOREACH (id, modules) {
		const struct stored_module *module = stored_module(reader, *id);

		if ((module->flags & MODULE_OWN) && (module->flags & MODULE_DEBUG))
			return module->assembly;
	}
	return NULL;
}

struct no_data why_method_skipped(struct reader *reader, int64_t build,
				  const struct stored_body *body)
{
	if (body_root_code(reader, build, body->id) != ROOT_HAS_NONE ||
	    body_is_optimized(reader, build, body) ||
	    diagnose_body(reader, build, body).cause != CAUSE_NOT_ANALYZED)
		return (struct no_data){ 0 };
	return (struct no_data){
		no_data_causes[CAUSE_NOT_ANALYZED],
		arena_printf(
			reader_arena(reader),
			"`inlinewatch analyze` did not compile %s, which the old build has "
			"verdicts for. Its report says why it skipped a method, unless --only left that out.",
			method_name(reader, body->method)),
	};
}
