#include "collector/cpu/code_map.h"
#include "collector/cpu/code_regions.h"
#include "common/buffer.h"

#include <setjmp.h>

#include <cmocka.h>

enum {
	OUTER = 1,
	MIDDLE,
	LEAF,
	SHAPE_AREA,
	CIRCLE_AREA,
	INVOKE,
	LAMBDA,
	JUMPED_TO,
	STRANGER
};

#define CODE_SIZE 0x100
#define INSIDE(method) ((uint64_t)(method)*0x1000 + 0x10)

static void add_code(struct code_map *map, int64_t method, const char *name,
		     const struct observed_site *sites, size_t site_count)
{
	struct observed_code code = { .address = (uint64_t)method * 0x1000,
				      .size = CODE_SIZE,
				      .method = method,
				      .method_name = name,
				      .sites = sites,
				      .site_count = site_count };

	code_map_add(map, &code);
}

static int set_up(void **state)
{
	static const struct observed_site in_outer[] = {
		{ OUTER, MIDDLE, 1, MIDDLE, "Middle", false, false, false },
		{ OUTER, LEAF, 1, LEAF, "Leaf", false, false, false },
		{ OUTER, LEAF, 2, LEAF, "Leaf", false, false, false },
		{ OUTER, SHAPE_AREA, 1, SHAPE_AREA, "Area", true, false, false },
		{ OUTER, INVOKE, 1, INVOKE, "Invoke", false, true, false },
	};
	static const struct observed_site in_middle[] = {
		{ MIDDLE, LEAF, 1, LEAF, "Leaf", false, false, false },
		{ MIDDLE, LEAF, 1, LEAF, "Leaf", false, false, false },
	};
	struct code_map *map = xcalloc(1, sizeof(*map));

	add_code(map, OUTER, "Outer", in_outer, ARRAY_LENGTH(in_outer));
	add_code(map, MIDDLE, "Middle", in_middle, ARRAY_LENGTH(in_middle));
	add_code(map, LEAF, "Leaf", NULL, 0);
	add_code(map, CIRCLE_AREA, "Shop.IShape.Area", NULL, 0);
	add_code(map, LAMBDA, "Outer", NULL, 0);
	*state = map;
	return 0;
}

static int tear_down(void **state)
{
	code_map_free(*state);
	free(*state);
	return 0;
}

static struct attribution attribute(void **state, struct sample sample)
{
	struct attribution attribution = { 0 };

	assert_true(code_map_attribute(*state, &sample, &attribution));
	return attribution;
}

static void frameless_callee_is_charged_to_the_top_stack_word(void **state)
{
	struct attribution found =
		attribute(state, (struct sample){ INSIDE(LEAF), INSIDE(OUTER),
						  .unframed = { INSIDE(MIDDLE) } });

	assert_int_equal(found.method, LEAF);
	assert_int_equal(found.site_count, 1);
	assert_int_equal(found.sites[0].caller, MIDDLE);
}

static void two_calls_to_one_callee_share_the_sample(void **state)
{
	struct sample sample = { INSIDE(LEAF), INSIDE(OUTER), .unframed = { 0 } };

	assert_int_equal(attribute(state, sample).site_count, 2);
}

static void doubtful_caller_shares_with_the_frames(void **state)
{
	struct sample sample = { INSIDE(LEAF), INSIDE(OUTER), .unframed = { 7, INSIDE(MIDDLE) } };

	assert_int_equal(attribute(state, sample).site_count, 3);
}

static void indirect_calls_fit_by_name_then_by_delegate(void **state)
{
	struct attribution area = attribute(
		state, (struct sample){ INSIDE(CIRCLE_AREA), INSIDE(OUTER), .unframed = { 0 } });
	struct attribution lambda = attribute(
		state, (struct sample){ INSIDE(LAMBDA), INSIDE(OUTER), .unframed = { 0 } });

	assert_int_equal(area.site_count, 1);
	assert_int_equal(area.sites[0].target, SHAPE_AREA);
	assert_int_equal(lambda.site_count, 1);
	assert_int_equal(lambda.sites[0].target, INVOKE);
}

static void add_jumper(struct code_map *map, int64_t method)
{
	const struct observed_site jump = { .caller = method,
					    .target = JUMPED_TO,
					    .nth = 1,
					    .callee = JUMPED_TO,
					    .is_tail_call = true };

	add_code(map, method, "Jumper", &jump, 1);
}

static void tail_call_is_found_through_the_method_that_jumped(void **state)
{
	struct sample sample = { INSIDE(JUMPED_TO), INSIDE(OUTER), .unframed = { 0 } };
	struct attribution found;

	add_code(*state, JUMPED_TO, "JumpedTo", NULL, 0);
	add_jumper(*state, STRANGER);
	/* No call names it, so the delegate may lead to either. */
	assert_int_equal(attribute(state, sample).site_count, 2);

	add_jumper(*state, MIDDLE);
	add_jumper(*state, MIDDLE);
	found = attribute(state, sample);
	assert_int_equal(found.site_count, 1);
	assert_int_equal(found.sites[0].caller, MIDDLE);
}

static void reused_addresses_name_the_newer_code(void **state)
{
	struct observed_code newer = { .address = LEAF * 0x1000 + 0x80,
				       .size = CODE_SIZE,
				       .method = 99,
				       .method_name = "Newer" };
	struct sample in_old_part = { .address = INSIDE(LEAF) };
	struct attribution attribution;

	code_map_add(*state, &newer);
	assert_false(code_map_attribute(*state, &in_old_part, &attribution));
	assert_int_equal(attribute(state, (struct sample){ .address = newer.address }).method, 99);
}

static void samples_are_told_apart_by_where_they_fall(void **state)
{
	static const struct {
		uint64_t offset;
		enum sample_position position;
	} cases[] = { { 0, SAMPLE_AT_ENTRY },
		      { CODE_SIZE / 2, SAMPLE_IN_BODY },
		      { CODE_SIZE - 1, SAMPLE_AT_EXIT } };

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct sample sample = { .address = (uint64_t)LEAF * 0x1000 + cases[i].offset };

		assert_int_equal(attribute(state, sample).position, cases[i].position);
	}
}

static void a_call_is_located_by_its_callees_samples(void **state)
{
	const struct sample after_call = { .address = INSIDE(MIDDLE) };
	const struct sample elsewhere = { .address = INSIDE(MIDDLE) + 0x40 };
	struct attribution nearby;

	assert_false(code_map_find_nearby(*state, &after_call, &nearby));
	attribute(state,
		  (struct sample){ .address = INSIDE(LEAF), .frame_return = INSIDE(MIDDLE) });
	assert_false(code_map_find_nearby(*state, &elsewhere, &nearby));
	assert_true(code_map_find_nearby(*state, &after_call, &nearby));
	assert_int_equal(nearby.sites[0].target, LEAF);

	add_code(*state, MIDDLE, "Middle", NULL, 0);
	assert_false(code_map_find_nearby(*state, &after_call, &nearby));
}

/* The layout of PERF_RECORD_SAMPLE in perf_event_open(2). */
static void record_cut_anywhere_is_safe(void **state)
{
	static const uint64_t words[] = {
		2000000, 3,	 PERF_CONTEXT_USER,
		0x111,	 0x222,	 PERF_SAMPLE_REGS_ABI_64,
		0x7010,	 0x7000, 24,
		0x333,	 0x444,	 0x555,
		24,
	};
	struct sample sample;

	(void)state;
	for (size_t size = 0; size <= sizeof(words); size++) {
		AUTO_FREE void *cut = xmemdup(words, size);

		assert_int_equal(sample_parse(span_of(cut, size), &sample), size >= 40);
	}
	assert_int_equal(sample.nanoseconds, 2000000);
	assert_int_equal(sample.address, 0x111);
	assert_int_equal(sample.frame_return, 0x222);
#if defined(__x86_64__)
	assert_int_equal(sample.unframed[1], 0x444);
	assert_int_equal(sample.unframed[2], 0); /* at the frame pointer */
#endif
}

static void maps_name_executable_regions(void **state)
{
	char maps[] = "1000-2000 r-xp 00000000 08:01 12      /app/My App.dll (deleted)\n"
		      "2000-3000 rw-p 00000000 08:01 12      /app/data\n"
		      "3000-4000 r-xs 00000000 00:01 7       /memfd:doublemapper (deleted)\n"
		      "nonsense\n"
		      "4000-5000 rwxp 00000000 00:00 0 \n";
	CLEANUP(code_regions_free) struct code_regions regions = { 0 };

	(void)state;
	code_regions_parse(&regions, maps);
	assert_string_equal(code_regions_find(&regions, 0x1fff)->module, "My App.dll");
	assert_null(code_regions_find(&regions, 0x2000));
	assert_null(code_regions_find(&regions, 0x3000)->module);
	assert_null(code_regions_find(&regions, 0x4000)->module);
}

#define WITH_CODE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_CODE(frameless_callee_is_charged_to_the_top_stack_word),
		WITH_CODE(two_calls_to_one_callee_share_the_sample),
		WITH_CODE(doubtful_caller_shares_with_the_frames),
		WITH_CODE(indirect_calls_fit_by_name_then_by_delegate),
		WITH_CODE(tail_call_is_found_through_the_method_that_jumped),
		WITH_CODE(reused_addresses_name_the_newer_code),
		WITH_CODE(samples_are_told_apart_by_where_they_fall),
		WITH_CODE(a_call_is_located_by_its_callees_samples),
		cmocka_unit_test(record_cut_anywhere_is_safe),
		cmocka_unit_test(maps_name_executable_regions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
