/* How events become compilations. No assembly can be opened here, so nothing is placed. */
#include "collector/placing/placer.h"
#include "common/utf.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

struct bench {
	struct assembly_cache *cache;
	struct placer *placer;
	struct buffer log; /* ROOT(CALLEE...) for each compilation, with ! if incomplete */
	struct buffer problems;
	size_t decisions;
};

static int open_nothing(void *context, const char *path, struct error *error)
{
	(void)context;
	return error_set(error, -ENOENT, "no %s", path);
}

static void log_compilation(void *context, const struct placed_compilation *compilation)
{
	struct bench *bench = context;

	buffer_printf(&bench->log, "%s(", compilation->root->name_text);
	for (size_t i = 0; i < compilation->decision_count; i++) {
		assert_null(compilation->decisions[i].call);
		assert_int_equal(compilation->decisions[i].parent, ORDINAL_NONE);
		if (i < 10)
			buffer_add_text(&bench->log, compilation->decisions[i].callee->name_text);
	}
	buffer_add_text(&bench->log, compilation->complete ? ") " : ")! ");
	bench->decisions += compilation->decision_count;
}

static void log_problem(void *context, const char *path, const char *cause)
{
	struct bench *bench = context;

	buffer_printf(&bench->problems, "%s: %s;", path, cause);
}

static int set_up(void **state)
{
	struct bench *bench = *state = xcalloc(1, sizeof(*bench));
	struct placer_hooks hooks = { open_nothing, log_compilation, log_problem,
				      .context = bench };

	bench->cache = assembly_cache_new();
	bench->placer = placer_new(bench->cache, &hooks);
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	placer_free(bench->placer);
	assembly_cache_free(bench->cache);
	buffer_free(&bench->log);
	buffer_free(&bench->problems);
	free(bench);
	return 0;
}

static struct event_method_name name_in(struct buffer *buffer, const char *name)
{
	const char *texts[] = { "Shop.Cart`1[System.Int32]", name, "void  ()" };

	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
		buffer_add_as_utf16(buffer, texts[i]);
		buffer_add_u16(buffer, 0);
	}
	return (struct event_method_name){ .whole = buffer_span(buffer) };
}

static void start(struct bench *bench, uint64_t thread, const char *root)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct runtime_event event = {
		.kind = RUNTIME_EVENT_JIT_STARTED,
		.jit_started = { (uint64_t)*root, 1, 0x06000001, 10, name_in(&text, root) },
	};

	placer_event(bench->placer, thread, 1, &event);
}

static void succeed(struct bench *bench, uint64_t thread, const char *root, const char *callee)
{
	AUTO_BUFFER struct buffer root_text = { 0 };
	AUTO_BUFFER struct buffer callee_text = { 0 };
	struct runtime_event event = { .kind = RUNTIME_EVENT_INLINING, .inlining.succeeded = true };

	event.inlining.root = event.inlining.inliner = name_in(&root_text, root);
	event.inlining.inlinee = name_in(&callee_text, callee);
	placer_event(bench->placer, thread, 2, &event);
}

static void end(struct bench *bench, uint64_t thread, const char *root)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct runtime_event event = {
		.kind = RUNTIME_EVENT_METHOD_LOAD,
		.method = { .method_id = (uint64_t)*root,
			    .module_id = 1,
			    .token = 0x06000001,
			    .flags = METHOD_EVENT_JITTED,
			    .tier = JIT_TIER_1,
			    .name = name_in(&text, root) },
	};

	placer_event(bench->placer, thread, 3, &event);
}

static void threads_do_not_mix(void **state)
{
	struct bench *bench = *state;

	start(bench, 1, "A");
	start(bench, 2, "B");
	succeed(bench, 1, "A", "x");
	succeed(bench, 2, "B", "y");
	placer_trim(bench->placer);
	succeed(bench, 1, "A", "z");
	end(bench, 2, "B");
	end(bench, 1, "A");
	assert_string_equal(buffer_text(&bench->log), "B(y) A(xz) ");
}

static void compilations_nest(void **state)
{
	struct bench *bench = *state;

	start(bench, 1, "A");
	succeed(bench, 1, "A", "x");
	start(bench, 1, "B");
	succeed(bench, 1, "B", "y");
	end(bench, 1, "B");
	succeed(bench, 1, "A", "z");
	end(bench, 1, "A");
	assert_string_equal(buffer_text(&bench->log), "B(y) A(xz) ");
}

static void a_missed_start_a_gap_and_a_missed_end_are_incomplete(void **state)
{
	struct bench *bench = *state;

	succeed(bench, 1, "A", "x");
	end(bench, 1, "A");
	start(bench, 1, "B");
	placer_loss(bench->placer, 1);
	succeed(bench, 1, "B", "y");
	end(bench, 1, "B");
	start(bench, 1, "C");
	succeed(bench, 1, "C", "z");
	placer_loss(bench->placer, 1);
	start(bench, 1, "D");
	placer_loss(bench->placer, 2);
	end(bench, 1, "D");
	start(bench, 1, "E");
	succeed(bench, 1, "E", "w");
	placer_finish(bench->placer);
	assert_string_equal(buffer_text(&bench->log), "A(x)! B(y)! C(z)! D() E(w)! ");
}

static void compilations_that_never_end_lose_no_decision(void **state)
{
	struct bench *bench = *state;

	for (uint64_t i = 0; i < 10000; i++) {
		start(bench, i % 2 ? i : 0, "A");
		succeed(bench, i % 2 ? i : 0, "A", "x");
	}
	assert_true(bench->decisions > 5000);
	placer_finish(bench->placer);
	assert_int_equal(bench->decisions, 10000);
}

static void a_compilation_has_a_limit(void **state)
{
	struct bench *bench = *state;

	start(bench, 1, "A");
	for (size_t i = 0; i <= COMPILATION_EVENTS_MAX; i++)
		succeed(bench, 1, "A", "x");
	end(bench, 1, "A");
	assert_int_equal(bench->decisions, COMPILATION_EVENTS_MAX);
	assert_string_equal(buffer_text(&bench->log), "A(xxxxxxxxxx)! ");
}

static void an_unreadable_file_is_reported_once(void **state)
{
	struct bench *bench = *state;
	AUTO_BUFFER struct buffer path = { 0 };

	buffer_add_as_utf16(&path, "/app/Shop.dll");
	struct runtime_event load = { .kind = RUNTIME_EVENT_MODULE_LOAD,
				      .module = { .module_id = 1, .path = buffer_span(&path) } };

	placer_event(bench->placer, 1, 0, &load);
	for (size_t i = 0; i < 3; i++) {
		start(bench, 1, "A");
		end(bench, 1, "A");
		placer_trim(bench->placer);
	}
	assert_string_equal(buffer_text(&bench->problems), "/app/Shop.dll: no /app/Shop.dll;");
}

static void a_preview_names_a_module_before_its_load_event(void **state)
{
	struct bench *bench = *state;
	AUTO_BUFFER struct buffer path = { 0 };

	buffer_add_as_utf16(&path, "/app/Shop.dll");
	struct runtime_event load = { .kind = RUNTIME_EVENT_MODULE_LOAD,
				      .module = { .module_id = 1, .path = buffer_span(&path) } };

	placer_preview(bench->placer, &load);
	start(bench, 1, "A");
	end(bench, 1, "A");
	assert_string_equal(buffer_text(&bench->problems), "/app/Shop.dll: no /app/Shop.dll;");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(threads_do_not_mix),
		TEST(compilations_nest),
		TEST(a_missed_start_a_gap_and_a_missed_end_are_incomplete),
		TEST(compilations_that_never_end_lose_no_decision),
		TEST(a_compilation_has_a_limit),
		TEST(an_unreadable_file_is_reported_once),
		TEST(a_preview_names_a_module_before_its_load_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
