/* The verdicts that are kept up to date row by row must equal those worked out from scratch. */
#include "store/read/decisions.h"
#include "store/write/code.h"
#include "tests/support/store_fixture.h"

#define CACHED "noinline per IL/cached result"
#define PROCESSES 4

static const char expected_final[] =
	"SELECT id FROM (SELECT c.id, row_number() OVER (PARTITION BY c.process, t.root"
	" ORDER BY c.tier = 5, c.id DESC) AS place"
	" FROM compilation c JOIN tree t ON t.id = c.tree WHERE c.tier IN (2, 4, 5))"
	" WHERE place = 1";

static const char expected_trees[] =
	"SELECT p.build, c.tree, p.mode IS 'untiered', c.tier = 5, count(DISTINCT p.id)"
	" FROM compilation c JOIN process p ON p.id = c.process WHERE c.flags & 2"
	" GROUP BY 1, 2, 3, 4";

static const char expected_sites[] =
	"SELECT t.build, n.caller, n.il_offset, count(*) - count(n.reason), count(n.reason),"
	" coalesce(max(nullif(r.text, '" CACHED "')), max(r.text))"
	" FROM build_tree t JOIN node n ON n.tree = t.tree LEFT JOIN reason r ON r.id = n.reason"
	" GROUP BY 1, 2, 3";

static void assert_same_rows(const struct store_fixture *fixture, const char *a, const char *b)
{
	assert_true(fixture_number(fixture, "SELECT count(*) FROM (%s)", a) > 0);
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM (%s EXCEPT %s)", a, b), 0);
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM (%s EXCEPT %s)", b, a), 0);
}

static void act_at_random(struct fixture_process *process, unsigned *seed)
{
	static const enum tier tiers[] = { TIER_0, TIER_OSR,	   TIER_OSR,
					   TIER_1, TIER_OPTIMIZED, TIER_1_INSTRUMENTED };
	static const char *const verdicts[] = { NULL, NULL, CACHED, "too many il bytes" };
	const char *reasons[3];
	size_t count = rand_r(seed) % (ARRAY_LENGTH(reasons) + 1);

	for (size_t i = 0; i < count; i++)
		reasons[i] = verdicts[rand_r(seed) % ARRAY_LENGTH(verdicts)];
	if (rand_r(seed) % 30 == 0)
		compilation_writer_see_mode(process->writer,
					    rand_r(seed) % 3 ? MODE_UNTIERED : MODE_TIERED);
	process->time += SECOND;
	fixture_compile(process, rand_r(seed) % 12, tiers[rand_r(seed) % ARRAY_LENGTH(tiers)],
			reasons, count);
}

static void verdicts_follow_the_final_code(void **state)
{
	struct store_fixture *fixture = *state;
	struct fixture_process processes[PROCESSES];

	for (unsigned round = 1; round <= 25; round++) {
		unsigned seed = round;

		for (int i = 0; i < PROCESSES; i++)
			processes[i] = fixture_start(fixture, "0", "shop", (int)round, DAY);
		for (unsigned step = 0; step < round * 10; step++)
			act_at_random(&processes[rand_r(&seed) % PROCESSES], &seed);
		for (int i = 0; i < PROCESSES; i++) {
			assert_true(store_begin(fixture->store));
			fixture_end(&processes[i], PROCESS_EXITED);
		}
	}
	assert_same_rows(fixture, "SELECT id FROM compilation WHERE flags & 2", expected_final);
	assert_same_rows(fixture, "SELECT * FROM build_tree", expected_trees);
	assert_same_rows(fixture,
			 "SELECT build, body, il_offset, inlined, refused,"
			 " (SELECT text FROM reason WHERE id = reason) FROM build_site",
			 expected_sites);
	assert_same_rows(fixture,
			 "SELECT process, tier, sum(count) FROM decision_count GROUP BY 1, 2",
			 "SELECT process, tier, count(*) FROM compilation JOIN node USING (tree)"
			 " GROUP BY 1, 2");
	assert_same_rows(fixture, "SELECT hash, inlined, refused FROM build",
			 "SELECT build, sum(inlined), sum(NOT inlined) FROM decisions GROUP BY 1");
}

static void osr_code_is_replaced_after_a_restart(void **state)
{
	static const char *const refused[] = { "too deep" };
	static const char *const inlined[] = { NULL };
	struct store_fixture *fixture = *state;
	struct fixture_process process = fixture_start(fixture, "0", "shop", 1, DAY);

	fixture_compile(&process, 7, TIER_OSR, refused, 1);
	fixture_end(&process, PROCESS_ATTACHED);
	assert_true(fixture_number(fixture, "SELECT verdict = 'refused' AND reason = 'too deep'"
					    " FROM callsites"));

	assert_true(store_begin(fixture->store));
	process.writer = compilation_writer_new(fixture->store, &process.ids);
	fixture_compile(&process, 7, TIER_1, inlined, 1);
	fixture_end(&process, PROCESS_ATTACHED);
	assert_true(fixture_number(fixture, "SELECT verdict = 'inlined' AND reason IS NULL"
					    " FROM callsites"));
	assert_true(fixture_number(fixture, "SELECT group_concat(tier) = 'tier1'"
					    " FROM decisions WHERE final"));
}

static void a_repeated_tree_is_stored_once(void **state)
{
	static const char *const reasons[] = { NULL, "too deep" };
	struct store_fixture *fixture = *state;

	for (int run = 0; run < 3; run++) {
		struct fixture_process process = fixture_start(fixture, "0", "shop", 1, DAY);

		/* Two instantiations that the runtime's events do not tell apart. */
		fixture_compile(&process, 1, TIER_1, reasons, 2);
		fixture_compile(&process, 1 + FIXTURE_METHODS, TIER_1, reasons, 2);
		fixture_end(&process, PROCESS_EXITED);
	}
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM node"), 2);
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM decisions WHERE final"), 12);
	assert_int_equal(fixture_number(fixture, "SELECT processes FROM build_tree"), 3);
}

struct refusing_build {
	int64_t build;
	int64_t callee;
};

/* A build that refuses a library's method, which all builds share, for good. */
static struct refusing_build refuse_in(struct store_fixture *fixture, const char *service,
				       int build, const char *reason)
{
	const struct method_name name = { "Library", "Shared", "()", "", 0 };
	struct fixture_process process = fixture_start(fixture, "0", service, build, DAY);
	struct store *store = process.store;
	const struct node_record node = {
		.caller = process.bodies[0],
		.callee = store_unresolved_body(store, store_method(store, "Library", &name)),
		.reason = store_reason(store, reason),
		.depth = 1,
		.flags = NODE_FAIL_ALWAYS,
	};
	const struct compilation_record record = {
		.tree = { process.bodies[0], 0, &node, 1 },
		.time = DAY,
		.tier = TIER_1,
		.complete = true,
	};

	compilation_writer_add(process.writer, &record);
	fixture_end(&process, PROCESS_EXITED);
	return (struct refusing_build){ process.ids.build, node.callee };
}

static void a_cached_refusal_is_explained_only_by_its_own_service(void **state)
{
	struct store_fixture *fixture = *state;
	struct refusing_build first = refuse_in(fixture, "shop", 1, "too many il bytes");
	struct refusing_build later = refuse_in(fixture, "shop", 2, CACHED);
	struct refusing_build grown = refuse_in(fixture, "shop", 3, "has exception handling");
	struct refusing_build other = refuse_in(fixture, "mail", 1, CACHED);
	CLEANUP(reader_closep) struct reader *reader = NULL;

	assert_int_equal(other.callee, first.callee);
	assert_int_equal(reader_open(fixture->path, &reader, NULL), 0);
	reader_begin(reader, 0);
	assert_string_equal(first_refusal(reader, later.build, later.callee, false),
			    "too many il bytes");
	assert_string_equal(first_refusal(reader, grown.build, grown.callee, false),
			    "has exception handling");
	assert_null(first_refusal(reader, other.build, other.callee, false));
	assert_int_equal(reader_end(reader, NULL), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(verdicts_follow_the_final_code),
		STORE_TEST(osr_code_is_replaced_after_a_restart),
		STORE_TEST(a_repeated_tree_is_stored_once),
		STORE_TEST(a_cached_refusal_is_explained_only_by_its_own_service),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
