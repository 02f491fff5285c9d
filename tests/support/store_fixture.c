#include "tests/support/store_fixture.h"

#include "store/database.h"
#include "store/write/calls.h"
#include "store/write/code.h"
#include "store/write/listings.h"
#include "store/write/meter.h"

#include "store/open_reader.h"
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int store_fixture_setup(void **state)
{
	struct store_fixture *fixture = xcalloc(1, sizeof(*fixture));

	snprintf(fixture->folder, sizeof(fixture->folder), "/tmp/iwstoreXXXXXX");
	assert_non_null(mkdtemp(fixture->folder));
	/* Each of these characters means something in a URI. */
	fixture->path = xasprintf("%s/a%%20b?mode=ro#.db", fixture->folder);
	*state = fixture;
	return store_open(fixture->path, &fixture->store, NULL);
}

int store_fixture_teardown(void **state)
{
	static const char *const suffixes[] = { "", "-wal", "-shm" };
	struct store_fixture *fixture = *state;

	store_close(fixture->store);
	for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
		AUTO_FREE char *path = xasprintf("%s%s", fixture->path, suffixes[i]);

		unlink(path);
	}

	int result = rmdir(fixture->folder);
	free(fixture->path);
	free(fixture);
	return result;
}

static int64_t add_method(struct store *store, const char *type, const char *prefix, size_t number)
{
	AUTO_FREE char *name = xasprintf("%s%zu", prefix, number);
	const struct method_name method = { type, name, "()", "", 0 };

	return store_method(store, "Shop", &method);
}

static void add_code(struct fixture_process *process, const char *hash)
{
	struct store *store = process->store;
	const struct module_record record = { span_of_text(hash), hash, .flags = MODULE_OWN };
	uint32_t flags = 0;
	bool is_new = false;
	int64_t module = store_module(store, process->ids.build, &record, &flags);
	int64_t file = store_file(store, &(struct file_record){ module, .path = "a.cs" }, &is_new);
	struct call_record calls[FIXTURE_CALLS];

	store_file_text(store, file, span_of_text(hash));
	for (uint32_t i = 0; i < FIXTURE_CALLS; i++)
		calls[i] = (struct call_record){ .il_offset = i,
						 .target = add_method(store, hash, "Target", i / 2),
						 .nth = i % 2 + 1 };
	for (uint32_t i = 0; i < FIXTURE_METHODS; i++) {
		const struct body_record body = { .method = add_method(store, hash, "Root", i),
						  .module = module,
						  .token = i + 1,
						  .source = { .file = file, .line = i + 1 } };
		struct body_row row;

		if (!store_find_body(store, module, body.token, &row)) {
			row.id = store_add_body(store, &body);
			calls_write(store_connection(store), row.id,
				    (struct call_records){ calls, FIXTURE_CALLS });
			store_add_listing(store, module, row.id, span_of_text(hash));
		}
		process->bodies[i] = row.id;
	}
}

struct fixture_process fixture_start(struct store_fixture *fixture, const char *owner,
				     const char *service, int build, int64_t time)
{
	AUTO_FREE char *identity = xasprintf("%" PRId64, ++fixture->next_pid);
	AUTO_FREE char *hash = xasprintf("%s-%s-%d", owner, service, build);
	const struct process_record record = { .identity = identity,
					       .service = service,
					       .owner = owner,
					       .pid = fixture->next_pid,
					       .started = time };
	struct build_assembly assembly = { .name = "Shop" };
	struct fixture_process process = { .store = fixture->store, .time = time };

	assert_true(store_begin(fixture->store));
	process.ids = store_process(fixture->store, &record);
	store_first_attach(fixture->store, &process.ids, &record,
			   &(struct build_record){ .hash = hash, .assemblies = { &assembly, 1 } },
			   time);
	meter_adopt(fixture->store, &process.ids);
	process.writer = compilation_writer_new(fixture->store, &process.ids);
	add_code(&process, hash);
	return process;
}

void fixture_compile(struct fixture_process *process, uint64_t handle, enum tier tier,
		     const char *const *reasons, size_t count)
{
	struct store *store = process->store;
	AUTO_FREE char *name = xasprintf("Dynamic%" PRId64, process->ids.build);
	int64_t root = process->bodies[handle % FIXTURE_METHODS];
	struct node_record nodes[FIXTURE_CALLS];
	const struct tail_call_record tail_call = {
		.caller = root,
		.callee = store_unresolved_body(store, add_method(store, name, "Tail", 0)),
	};

	for (size_t i = 0; i < count; i++)
		nodes[i] = (struct node_record){
			.caller = root,
			.callee =
				store_unresolved_body(store, add_method(store, name, "Callee", i)),
			.instantiation = store_instantiation(store, name),
			.reason = store_reason(store, reasons[i]),
			.depth = 1,
			.il_offset = (int32_t)i,
		};

	const struct compilation_record record = {
		.tree = { root, 0, nodes, count, &tail_call, 1 },
		.time = process->time,
		.tier = tier,
		.complete = true,
		.handle = handle,
	};
	compilation_writer_add(process->writer, &record);
}

void fixture_end(struct fixture_process *process, enum process_state state)
{
	const struct process_status status = { .state = state, .seen = process->time };
	struct error error = { "" };

	compilation_writer_flush(process->writer);
	compilation_writer_free(TAKE(process->writer));
	store_process_status(process->store, &process->ids, &status);
	store_commit(process->store, &error);
	assert_string_equal(error.text, "");
}

int64_t fixture_number(const struct store_fixture *fixture, const char *format, ...)
{
	sqlite3 *reader = NULL;
	sqlite3_stmt *row = NULL;
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *sql = xvasprintf(format, arguments);
	va_end(arguments);

	assert_int_equal(database_open_reader(fixture->path, &reader, NULL), 0);
	if (sqlite3_prepare_v2(reader, sql, -1, &row, NULL) != SQLITE_OK ||
	    sqlite3_step(row) != SQLITE_ROW)
		fail_msg("%s: %s", sql, sqlite3_errmsg(reader));

	int64_t number = sqlite3_column_int64(row, 0);
	sqlite3_finalize(row);
	sqlite3_close(reader);
	return number;
}

void fixture_assert_consistent(const struct store_fixture *fixture)
{
	static const char *const references[][3] = {
		{ "build", "service", "service" },
		{ "process", "build", "build" },
		{ "gap", "process", "process" },
		{ "compilation", "process", "process" },
		{ "compilation", "tree", "tree" },
		{ "compilation_index", "block", "compilation_block" },
		{ "deciding_id", "id", "compilation" },
		{ "(SELECT c.id FROM compilation c JOIN tree t ON t.id = tree WHERE inlined + refused)",
		  "id", "deciding_id" },
		{ "osr_handle", "compilation", "compilation" },
		{ "compilation_count", "process", "process" },
		{ "decision_count", "process", "process" },
		{ "build_tree", "tree", "tree" },
		{ "build_site", "target", "method" },
		{ "build_site", "body", "body" },
		{ "build_module", "module", "module" },
		{ "tree", "root", "body" },
		{ "node", "tree", "tree" },
		{ "node", "callee", "body" },
		{ "node", "instantiation", "instantiation" },
		{ "tree_member", "tree", "tree" },
		{ "first_refusal", "tree", "tree" },
		{ "(SELECT target FROM json_each('[0,1,2,3,4,5]'), call_at WHERE il_offset = value)",
		  "target", "method" },
		{ "call_list", "body", "body" },
		{ "site_history", "caller", "method" },
		{ "site_history", "target", "method" },
		{ "kept_build", "service", "service" },
		{ "listing_block", "module", "module" },
		{ "body", "method", "method" },
		{ "body", "file", "file" },
		{ "file", "text", "source_text" },
		{ "method", "type", "type" },
		{ "type", "assembly", "assembly" },
		{ "module", "assembly", "assembly" },
	};

	assert_true(fixture_number(fixture,
				   "SELECT integrity_check = 'ok' FROM pragma_integrity_check"));
	for (size_t i = 0; i < ARRAY_LENGTH(references); i++) {
		const char *const *names = references[i];

		if (fixture_number(fixture,
				   "SELECT count(*) FROM %s WHERE %s NOT NULL"
				   " AND %s NOT IN (SELECT id FROM %s)",
				   names[0], names[1], names[1], names[2]))
			fail_msg("%s.%s leads to no row", names[0], names[1]);
	}
}

int64_t file_size(const char *path, const char *suffix)
{
	AUTO_FREE char *whole = xasprintf("%s%s", path, suffix);
	struct stat status;

	return stat(whole, &status) == 0 ? status.st_size : -1;
}
