/* The steps from format 1 to 2. Until the last is done, the views of views.sql do not exist. */
#include "common/embed.h"
#include "store/file_index.h"
#include "store/migration/code.h"
#include "store/migration/pack_trees.h"
#include "store/migration/step.h"
#include "store/write/deploys.h"

EMBED_FILE(schema_2_sql, "store/schema_2.sql");
EMBED_FILE(schema_2_trees_sql, "store/schema_2_trees.sql");
EMBED_FILE(schema_2_code_sql, "store/schema_2_code.sql");

static const char count_inferred[] =
	"UPDATE build_site SET inferred_inlined = inferred_inlined + doubt.inlined,"
	" inferred_guarded = inferred_guarded + doubt.guarded,"
	" inferred_refused = inferred_refused + doubt.refused"
	" FROM (SELECT f.build, y.method, c.target, c.nth, sum(n.reason IS NULL) AS inlined,"
	"  sum(n.reason IS NULL AND n.flags & 4) AS guarded, count(n.reason) AS refused"
	"  FROM node n CROSS JOIN build_tree f ON f.tree = n.tree"
	"  CROSS JOIN call c ON c.body = n.caller AND c.il_offset = n.il_offset"
	"  CROSS JOIN body y ON y.id = n.caller"
	"  WHERE n.tree > ?1 AND n.tree <= ?2 AND n.flags & 3 = 1"
	"  GROUP BY f.build, y.method, c.target, c.nth) doubt"
	" WHERE (build_site.build, caller, build_site.target, build_site.nth)"
	" = (doubt.build, doubt.method, doubt.target, doubt.nth)";

/* An id that is missing between two builds may be that of a deploy which retention has removed. */
static const char mark_unknown_deploys[] =
	"UPDATE deploy SET after_unknown = 1 FROM (SELECT id, previous AS low, iif(build > previous,"
	"  build, (SELECT seq FROM sqlite_sequence WHERE name = 'build')) AS high"
	"  FROM deploy WHERE id > ?1 AND id <= ?2) d"
	" WHERE deploy.id = d.id"
	" AND (SELECT count(*) FROM build WHERE id > low AND id <= high) < high - low";

static const struct migration_step steps[] = {
	{ "adding tables", .sql = schema_2_sql },
	{ "adding the versions of modules", .sql = "ALTER TABLE module ADD COLUMN version TEXT" },
	{ "adding the checksums of files", .sql = "ALTER TABLE file ADD COLUMN checksum BLOB" },
	{ "indexing files", .sql = CREATE_FILE_INDEXES },
	{ "finding deploys", .table = "service", .run = deploys_fill },
	{ "finding holes among deploys", .table = "deploy", .sql = mark_unknown_deploys },
	{ "counting inferred decisions", .table = "tree", .sql = count_inferred },
	{ "adding the tables of packed trees", .sql = schema_2_trees_sql },
	{ "packing trees", .table = "old_tree", .run = pack_trees },
	{ "packing call sites", .table = "build_site", .key = "build", .run = pack_sites },
	{ "packing compilations", .table = "compilation", .run = pack_compilations },
	{ "dropping the unpacked tables", .run = replace_unpacked_tables },
	{ "adding the tables of packed code", .sql = schema_2_code_sql },
	{ "packing calls", .table = "call", .key = "body", .run = migrate_calls },
	{ "packing listings", .table = "listing", .key = "body", .run = migrate_listings },
	{ "removing the names of tokens", .table = "token_name", .key = "module",
	  .sql = "DELETE FROM token_name WHERE module > ?1 AND module <= ?2" },
	{ "dropping the tables of unpacked code", .run = replace_code_tables },
};

const struct migration_steps format_2_steps = { steps, ARRAY_LENGTH(steps) };
