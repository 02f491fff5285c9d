/* Whether the own code of some builds can be judged, and shown by its lines. */
#include "analysis/checkup/checkup.h"
#include "store/read/builds.h"
#include "store/read/recording.h"
#include "store/read/sources.h"

static void check_unread_files(struct checkup *checkup, struct reader *reader, int64_t build)
{
	LIST_FOREACH (file, build_recording(reader, build)->unread)
		checkup_note(checkup, TOPIC_ASSEMBLIES, HEALTH_LIMITED, file->path,
			     "Could not be read, so its calls cannot be placed: %s.", file->cause);
}

static void check_sources(struct checkup *checkup, struct reader *reader, int64_t module,
			  const char *subject)
{
	struct texts causes = missing_source_causes(reader, module);

	LIST_FOREACH (cause, causes)
		checkup_note(
			checkup, TOPIC_SOURCES, HEALTH_LIMITED, subject,
			"Some source text is missing: %s. Ask from within a checkout of it, or "
			"build with <EmbedAllSources>true</EmbedAllSources>.",
			*cause);
	if (causes.count == 0 && module_has_files(reader, module))
		checkup_note(checkup, TOPIC_SOURCES, HEALTH_OK, subject, "The source is stored.");
}

static void check_own_module(struct checkup *checkup, struct reader *reader, int64_t id,
			     const char *service)
{
	const struct stored_module *module = stored_module(reader, id);
	const char *subject =
		arena_printf(checkup->arena, "%s.dll of %s", module->assembly, service);

	if (module->flags & MODULE_DEBUG)
		checkup_note(checkup, TOPIC_ASSEMBLIES, HEALTH_PROBLEM, subject,
			     "The JIT never optimises a Debug build. Build with -c Release.");
	else
		checkup_note(checkup, TOPIC_ASSEMBLIES, HEALTH_OK, subject,
			     "Own code, built to be optimised.");
	if (module->no_lines) {
		checkup_note(
			checkup, TOPIC_PDBS, HEALTH_LIMITED, subject,
			"Calls have no source lines: %s. Deploy the build's own PDB beside it, "
			"or build with <DebugType>embedded</DebugType>.",
			module->no_lines);
		return;
	}
	checkup_note(checkup, TOPIC_PDBS, HEALTH_OK, subject, "Calls have their source lines.");
	check_sources(checkup, reader, id, subject);
}

static void check_build(struct checkup *checkup, struct reader *reader, int64_t build)
{
	const char *service = service_name(reader, stored_build(reader, build)->service);
	struct ids modules = build_modules(reader, build);
	bool has_own_code = false;

	check_unread_files(checkup, reader, build);
	LIST_FOREACH (module, modules) {
		if (!(stored_module(reader, *module)->flags & MODULE_OWN))
			continue;
		has_own_code = true;
		check_own_module(checkup, reader, *module, service);
	}
	if (!has_own_code)
		checkup_note(
			checkup, TOPIC_ASSEMBLIES, HEALTH_UNKNOWN, service,
			"No own code is known yet. If that lasts, name its assemblies with the "
			"setting own.");
}

void check_code(struct checkup *checkup, struct reader *reader, struct ids builds)
{
	LIST_FOREACH (build, builds)
		check_build(checkup, reader, *build);
}
