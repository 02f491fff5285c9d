/*
 * A tool that rewrites an assembly keeps its module id, so those ids can fit several builds. The
 * first of them to be stored has the hash of the ids, and the others have that of their contents.
 * Code that is both run and analysed is two builds, so that no tally mixes their verdicts.
 */
#include "store/write/builds.h"

#include "common/text.h"
#include "store/deploy_rule.h"

#define BUILD_LABELS_MAX 100
#define COMPARED_BUILDS_MAX 20

static struct span content_of(const struct build_assembly *assembly)
{
	return span_of(assembly->content, assembly->has_content ? sizeof(assembly->content) : 0);
}

static bool has_other_il_sizes(struct store *store, int64_t module,
			       const struct build_assembly *assembly)
{
	AUTO_SQL struct sql *rows = store_query(
		store,
		"SELECT (token & 0xffffff) - 1, il_size FROM body WHERE module = ? AND il_size > 0",
		module);
	int64_t index;
	int64_t size;

	while (sql_read(rows, &index, &size)) {
		if ((uint64_t)index < assembly->il_sizes.count &&
		    assembly->il_sizes.items[index] != size)
			return true;
	}
	return false;
}

/* Format 1 has no digests. It may also hold an assembly and its rewritten copy as one build. */
static bool differs_from_first_format(struct store *store, int64_t id,
				      const struct build_assembly *assembly)
{
	AUTO_SQL struct sql *modules = store_query(
		store,
		"SELECT o.id FROM build_assembly s CROSS JOIN build_module m ON m.build = s.build"
		" CROSS JOIN module o ON o.id = m.module CROSS JOIN assembly a ON a.id = o.assembly"
		" WHERE s.build = ?1 AND s.name = ?2 AND s.content IS NULL AND a.name = ?2",
		id, assembly->name);
	bool differs = false;

	for (int64_t module; sql_read(modules, &module); differs = true) {
		if (!has_other_il_sizes(store, module, assembly))
			return false;
	}
	return differs;
}

/* What is unknown on either side makes no difference. */
static bool has_other_contents(struct store *store, int64_t id, const struct build_record *build)
{
	const char *previous = NULL;

	LIST_FOREACH (assembly, build->assemblies) {
		/* Of namesakes, only the first is stored. */
		if (!text_equal(assembly->name, previous) &&
		    store_select(store,
				 "SELECT 1 FROM build_assembly WHERE build = ?1 AND name = ?2"
				 " AND (metadata_size != ?3 OR (length(?4) > 0 AND content != ?4))",
				 id, assembly->name, sql_id(assembly->metadata_size),
				 content_of(assembly)))
			return true;
		if (assembly->il_sizes.count > 0 && differs_from_first_format(store, id, assembly))
			return true;
		previous = assembly->name;
	}
	return false;
}

static int64_t find_by_hash(struct store *store, const struct build_record *build)
{
	static const char statement[] = "SELECT id FROM build WHERE hash IN (?, ?) AND origin = ?";
	int64_t same = store_select(store, statement, build->content_hash, build->twin_hash,
				    build->origin);
	int64_t first = store_select(store, statement, build->hash, build->hash, build->origin);

	if (same || !first)
		return same;
	return has_other_contents(store, first, build) ? 0 : first;
}

/* Whether the two differ only by files that one of them was denied. */
static bool differs_only_in_rights(struct store *store, int64_t id,
				   const struct build_record *build)
{
	LIST_FOREACH (assembly, build->assemblies) {
		if (!store_select(
			    store,
			    "SELECT coalesce((SELECT module_id = ?3 FROM build_assembly"
			    "  WHERE build = ?1 AND name = ?2), instr(denied, '/' || ?2 || '/'))"
			    " FROM build WHERE id = ?1",
			    id, assembly->name, span_of(assembly->module_id, MODULE_ID_SIZE)))
			return false;
	}

	AUTO_SQL struct sql *theirs = store_query(
		store,
		"SELECT name FROM build_assembly WHERE build = ? AND NOT instr(?, '/' || name || '/')"
		" ORDER BY name",
		id, build->denied ?: "");
	size_t ours = 0;

	for (const char *name; sql_read(theirs, &name);) {
		while (ours < build->assemblies.count &&
		       !text_equal(build->assemblies.items[ours].name, name))
			ours++;
		if (ours == build->assemblies.count)
			return false;
	}
	return !has_other_contents(store, id, build);
}

int64_t store_find_build(struct store *store, int64_t service, const struct process_record *process,
			 const struct build_record *build)
{
	int64_t id = find_by_hash(store, build);

	if (id || build->is_unidentified)
		return id;

	AUTO_SQL struct sql *candidates = store_query(
		store,
		"SELECT id FROM build b WHERE service = ? AND runtime IS ? AND NOT unidentified"
		" AND origin = ? AND coalesce(denied, ?) NOT NULL ORDER BY " LATEST_FIRST
		" LIMIT ?",
		service, process->runtime, build->origin, build->denied, COMPARED_BUILDS_MAX);

	while (sql_read(candidates, &id)) {
		if (differs_only_in_rights(store, id, build))
			return id;
	}
	return 0;
}

static int64_t insert_build(struct store *store, int64_t service,
			    const struct process_record *process, const struct build_record *build,
			    int64_t time)
{
	bool is_rewritten =
		store_select(store, "SELECT id FROM build WHERE hash = ? AND origin = ?",
			     build->hash, build->origin);
	const char *hash = is_rewritten ? build->content_hash : build->hash;
	bool has_twin = store_select(store, "SELECT id FROM build WHERE hash = ?", hash);

	return store_insert(
		store,
		"INSERT INTO build (service, hash, label, runtime, first_seen, last_seen,"
		" last_started, rewritten, denied, unidentified, origin, twin_of)"
		" VALUES (?, ?, ?, ?, ?5, ?5, ?, ?, ?, ?, ?, ?)",
		service, has_twin ? build->twin_hash : hash, build->label, process->runtime, time,
		process->started, is_rewritten, build->denied, build->is_unidentified,
		build->origin, has_twin ? hash : NULL);
}

static void add_assemblies(struct store *store, int64_t id, const struct build_record *build)
{
	LIST_FOREACH (assembly, build->assemblies)
		store_run(
			store,
			"INSERT INTO build_assembly (build, name, module_id, metadata_size, content)"
			" VALUES (?, ?, ?, ?, iif(length(?5) > 0, ?5, NULL)) ON CONFLICT DO UPDATE"
			" SET metadata_size = coalesce(metadata_size, excluded.metadata_size),"
			" content = coalesce(content, excluded.content)"
			" WHERE module_id = excluded.module_id AND (metadata_size IS NULL"
			"  OR (content IS NULL AND excluded.content NOT NULL))",
			id, assembly->name, span_of(assembly->module_id, MODULE_ID_SIZE),
			sql_id(assembly->metadata_size), content_of(assembly));
}

static void add_label(struct store *store, int64_t build, const char *label, int64_t started)
{
	store_run(store,
		  "INSERT INTO build_label VALUES (?, ?, ?) ON CONFLICT"
		  " DO UPDATE SET last_started = max(last_started, excluded.last_started)",
		  build, label, started);
	store_run(
		store,
		"DELETE FROM build_label WHERE build = ?1 AND label IN (SELECT label"
		" FROM build_label WHERE build = ?1 ORDER BY last_started DESC LIMIT -1 OFFSET ?2)",
		build, BUILD_LABELS_MAX);
}

int64_t store_build(struct store *store, int64_t service, const struct process_record *process,
		    const struct build_record *build, int64_t time)
{
	int64_t id = store_find_build(store, service, process, build);

	if (id)
		store_run(store,
			  "UPDATE build SET first_seen = min(first_seen, ?1),"
			  " last_seen = max(last_seen, ?1), last_started = max(last_started, ?2),"
			  " label = iif(?2 >= last_started, coalesce(?3, label), label),"
			  " revision = revision + 1 WHERE id = ?4",
			  time, process->started, build->label, id);
	else
		id = insert_build(store, service, process, build, time);
	if (!build->is_unidentified)
		add_assemblies(store, id, build);
	if (build->label)
		add_label(store, id, build->label, process->started);
	return id;
}
