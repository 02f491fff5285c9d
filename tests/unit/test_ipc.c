#include "dotnet/eventpipe/provider_spec.h"

#include <setjmp.h>

#include <cmocka.h>

#define BYTES(text) span_of(text, sizeof(text) - 1)
#define MAGIC "DOTNET_IPC_V1\0"
#define PROVIDER                                                                                   \
	"\x1f\0\0\0\0\0\0\0"                                                                       \
	"\4\0\0\0"                                                                                 \
	"\2\0\0\0P\0\0\0"                                                                          \
	"\0\0\0\0"

static const uint32_t event_ids[] = { 7 };
static const struct ipc_provider provider = { "P", 0x1f, 4, NULL, event_ids, 1 };

static void assert_request(enum ipc_collect_version version, struct span expected)
{
	const struct ipc_session session = { 3, IPC_RUNDOWN_MODULES, false, &provider, 1 };
	AUTO_BUFFER struct buffer request = { 0 };

	assert_int_equal(ipc_request_collect(&request, version, &session, NULL), 0);
	assert_int_equal(request.size, expected.size);
	assert_memory_equal(request.data, expected.data, expected.size);
}

static void requests_have_the_documented_layout(void **state)
{
	(void)state;
	assert_request(IPC_COLLECT_2, BYTES(MAGIC "\x39\0\2\3\0\0"
						  "\3\0\0\0\1\0\0\0\1"
						  "\1\0\0\0" PROVIDER));
	assert_request(IPC_COLLECT_4, BYTES(MAGIC "\x41\0\2\5\0\0"
						  "\3\0\0\0\1\0\0\0\x08\1\0\0\0\0\0\0\0"
						  "\1\0\0\0" PROVIDER));
	assert_request(IPC_COLLECT_5, BYTES(MAGIC "\x4e\0\2\6\0\0"
						  "\0\0\0\0\3\0\0\0\1\0\0\0\x08\1\0\0\0\0\0\0\0"
						  "\1\0\0\0" PROVIDER "\1\1\0\0\0\7\0\0\0"));
}

static void requests_that_could_kill_a_runtime_are_not_built(void **state)
{
	static char long_text[IPC_MESSAGE_MAX / 2];
	const struct ipc_provider bad[] = {
		{ .name = "" },
		{ .name = " " },
		{ .name = "P", .level = 6 },
		{ .name = "P", .arguments = long_text },
	};
	const struct ipc_session sessions[] = {
		{ .buffer_mb = 0, .providers = &provider, .n_providers = 1 },
		{ .buffer_mb = IPC_BUFFER_MB_MAX + 1, .providers = &provider, .n_providers = 1 },
		{ .buffer_mb = 1 },
		{ .buffer_mb = 1, .providers = &bad[0], .n_providers = 1 },
		{ .buffer_mb = 1, .providers = &bad[1], .n_providers = 1 },
		{ .buffer_mb = 1, .providers = &bad[2], .n_providers = 1 },
		{ .buffer_mb = 1, .providers = &bad[3], .n_providers = 1 },
	};
	AUTO_BUFFER struct buffer request = { 0 };

	(void)state;
	memset(long_text, 'x', sizeof(long_text) - 1);
	for (size_t i = 0; i < ARRAY_LENGTH(sessions); i++) {
		assert_int_equal(ipc_request_collect(&request, IPC_COLLECT_2, &sessions[i], NULL),
				 -EINVAL);
		assert_int_equal(request.size, 0);
	}
	const struct ipc_session smallest = ipc_inlining_session(1);
	assert_int_equal(ipc_request_collect(&request, IPC_COLLECT_2, &smallest, NULL), 0);
	assert_int_equal(request.data[IPC_HEADER_SIZE], 1);
}

static void a_reply_is_read_to_its_last_byte_and_no_further(void **state)
{
	struct span whole = BYTES(MAGIC "\x1c\0\xff\0\0\0"
					"\x2a\0\0\0\0\0\0\1"
					"Nettrace");
	struct ipc_reply reply;
	uint64_t session;

	(void)state;
	for (size_t size = 0; size < 28; size++) {
		struct span cut = span_of(whole.data, size);

		assert_int_equal(ipc_reply_missing(cut), (size < 20 ? 20 : 28) - size);
		assert_int_equal(ipc_reply_parse(&cut, &reply), -EAGAIN);
	}
	assert_int_equal(ipc_reply_parse(&whole, &reply), 0);
	assert_true(span_equal(whole, BYTES("Nettrace")));
	assert_true(ipc_reply_session_id(&reply, &session));
	assert_int_equal(session, 0x010000000000002a);
}

static void refusals_and_nonsense_are_told_apart(void **state)
{
	struct span refusal = BYTES(MAGIC "\x18\0\xff\xff\0\0"
					  "\x85\x13\x13\x80");
	struct span nonsense[] = {
		BYTES("HTTP/1.1 400 Bad Request"),
		BYTES(MAGIC "\x13\0\xff\0\0\0"),
		BYTES(MAGIC "\x14\0\2\1\0\0"),
		BYTES(MAGIC "\x14\0\xff\xff\0\0"),
		BYTES(MAGIC "\x18\0\xff\xff\0\0\0\0\0\0"),
	};
	struct ipc_reply reply;
	uint64_t session;

	(void)state;
	assert_int_equal(ipc_reply_parse(&refusal, &reply), 0);
	assert_int_equal(reply.hresult, IPC_ERROR_UNKNOWN_COMMAND);
	assert_false(ipc_reply_session_id(&reply, &session));
	for (size_t i = 0; i < ARRAY_LENGTH(nonsense); i++)
		assert_int_equal(ipc_reply_parse(&nonsense[i], &reply), -EBADMSG);
}

static void process_information_may_have_empty_fields(void **state)
{
	struct span whole = BYTES("\7\0\0\0\0\0\0\0"
				  "0123456789abcdef"
				  "\0\0\0\0"
				  "\1\0\0\0\0\0"
				  "\0\0\0\0"
				  "\0\0\0\0"
				  "\2\0\0\0\x39\0\0\0");
	struct ipc_process_info info;

	(void)state;
	for (size_t size = 0; size < whole.size; size++)
		assert_false(ipc_reply_process_info(&(struct ipc_reply){ 0, { whole.data, size } },
						    &info));
	assert_true(ipc_reply_process_info(&(struct ipc_reply){ 0, whole }, &info));
	assert_int_equal(info.pid, 7);
	assert_int_equal(info.command_line.size + info.os.size + info.entry_assembly.size, 0);
	assert_true(span_equal(info.runtime_version, BYTES("9\0")));
}

static void assert_provider(const struct ipc_provider *got, const char *name, uint64_t keywords,
			    uint32_t level)
{
	assert_string_equal(got->name, name);
	assert_int_equal(got->keywords, keywords);
	assert_int_equal(got->level, level);
}

static void providers_read_as_in_dotnet_trace(void **state)
{
	CLEANUP(provider_list_free) struct provider_list list = { 0 };

	(void)state;
	assert_int_equal(
		provider_list_parse(&list, "A:0x1F:4, B ,C:10:warning:k=\"a:b,c\";n=1,\r\n", NULL),
		0);
	assert_int_equal(provider_list_parse(&list, "a:0X100:0x5,D::1,E:*:9,Inlining", NULL), 0);
	assert_int_equal(list.count, 6);
	assert_provider(&list.items[0], "A", 0x11f, 5);
	assert_provider(&list.items[1], "B", UINT64_MAX, 5);
	assert_provider(&list.items[2], "C", 0x10, 3);
	assert_string_equal(list.items[2].arguments, "k=\"a:b,c\";n=1");
	assert_provider(&list.items[3], "D", UINT64_MAX, 1);
	assert_provider(&list.items[4], "E", UINT64_MAX, 5);
	assert_provider(&list.items[5], "Microsoft-Windows-DotNETRuntime", 0x1018, 5);

	/* The inlining events' id filter would hide the collections asked for here. */
	assert_int_equal(provider_list_parse(&list, "Microsoft-Windows-DotNETRuntime:1:4", NULL),
			 0);
	assert_provider(&list.items[5], "Microsoft-Windows-DotNETRuntime", 0x1019, 5);
	assert_int_equal(list.items[5].n_event_ids, 0);
}

static void bad_providers_name_the_mistake(void **state)
{
	static const char *const cases[][2] = {
		{ " , ", "no provider" },   { ":1:5", "no name" },
		{ "A:GC", "'GC'" },	    { "A:0x10000000000000000", "hexadecimal" },
		{ "A:1:loud", "'loud'" },   { "A:1:-1", "level" },
		{ "A:1:5:k=\"v", "quote" }, { "A:1:5;B:1:5", "'5;B'" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		CLEANUP(provider_list_free) struct provider_list list = { 0 };
		struct error error;

		assert_int_equal(provider_list_parse(&list, cases[i][0], &error), -EINVAL);
		assert_non_null(strstr(error.text, cases[i][1]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(requests_have_the_documented_layout),
		cmocka_unit_test(requests_that_could_kill_a_runtime_are_not_built),
		cmocka_unit_test(a_reply_is_read_to_its_last_byte_and_no_further),
		cmocka_unit_test(refusals_and_nonsense_are_told_apart),
		cmocka_unit_test(process_information_may_have_empty_fields),
		cmocka_unit_test(providers_read_as_in_dotnet_trace),
		cmocka_unit_test(bad_providers_name_the_mistake),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
