/* The errand that opens files, asked as a worker that cannot be trusted might ask. */
#include "common/hash.h"
#include "common/io.h"
#include "daemon/errand/errands.h"
#include "process/file_source.h"

#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cmocka.h>

#define SOURCE_TEXT "abc"
/* FIPS 180, the digests of "abc". */
#define SOURCE_SHA1                                                                                \
	"\xa9\x99\x3e\x36\x47\x06\x81\x6a\xba\x3e\x25\x71\x78\x50\xc2\x6c\x9c\xd0\xd8\x9d"
#define SOURCE_SHA256                                                                              \
	"\xba\x78\x16\xbf\x8f\x01\xcf\xea\x41\x41\x40\xde\x5d\xae\x22\x23"                         \
	"\xb0\x03\x61\xa3\x96\x17\x7a\x9c\xb4\x10\xff\x61\xf2\x00\x15\xad"

static char folder[] = "/tmp/inlinewatch-files-XXXXXX";

static void write_file(const char *path, const char *content)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

	assert_int_equal(io_write_all(fd, span_of_text(content)), 0);
}

static int make_files(void **state)
{
	(void)state;
	assert_non_null(mkdtemp(folder));
	assert_int_equal(chdir(folder), 0);
	AUTO_FREE char *outside = xasprintf("%s/Outside.dll", folder);

	assert_int_equal(mkdir("root", 0755) | mkdir("root/app", 0755) | mkdir("sources", 0755), 0);
	write_file("Outside.dll", "MZ outside");
	write_file("Outside.cs", SOURCE_TEXT);
	write_file("sources/Moved.cs", SOURCE_TEXT);
	write_file("root/app/App.dll", "MZ inside");
	write_file("root/app/App.pdb", "BSJB");
	write_file("root/app/App.deps.json", "{}");
	write_file("root/app/App.cs", SOURCE_TEXT);
	write_file("root/app/App", "\177ELF its own");
	write_file("root/app/other", "\177ELF another");
	write_file("root/app/secrets.json", "{\"password\": 1}");
	assert_int_equal(symlink(outside, "root/Absolute.dll") |
				 symlink("../Outside.dll", "root/Relative.dll") |
				 symlink("/app/App.dll", "root/Within.dll") |
				 symlink("app/secrets.json", "root/Link.deps.json") |
				 mkfifo("root/Pipe.dll", 0644),
			 0);
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	(void)status;
	(void)type;
	(void)position;
	return remove(path);
}

static int remove_files(void **state)
{
	(void)state;
	return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static _Noreturn void serve(int worker)
{
	struct text_list source_roots = { 0 };
	struct process_view view;
	struct stat executable;

	text_list_add(&source_roots, "sources");
	if (stat("root/app/App", &executable) < 0 || process_view_find(&view, getpid()) < 0)
		_exit(EXIT_FAILURE);
	view.root = open("root", O_PATH);
	view.executable_device = executable.st_dev;
	view.executable_inode = executable.st_ino;
	errand_serve_files(&view, &source_roots, worker);
}

/* Returns the errno, and the content of what was handed over. */
static int ask(enum message_type type, uint64_t kind, const char *path, struct span checksum,
	       struct buffer *content)
{
	AUTO_MESSAGE struct message message = { .type = type, .id = kind };
	int ends[2];
	int status;

	assert_int_equal(message_channel_new(ends), 0);
	if (path)
		payload_add_text(&message.payload, path);
	buffer_add(&message.payload, checksum.data, checksum.size);
	assert_int_equal(message_send(ends[0], &message, 0), 0);
	pid_t pid = fork();
	if (pid == 0) {
		close(ends[0]);
		serve(ends[1]);
	}
	close(ends[1]);
	assert_int_equal(message_receive(ends[0], &message, 0), 0);
	close(ends[0]);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);

	assert_int_equal(message.fd_count, message.id == 0);
	if (message.id == 0)
		assert_int_equal(message_read_content(&message, 0, 4096, content), 0);
	return (int)message.id;
}

static void check(enum file_kind kind, const char *path, struct span checksum, int code,
		  const char *expected)
{
	AUTO_BUFFER struct buffer content = { 0 };

	assert_int_equal(ask(MESSAGE_OPEN_FILE, kind, path, checksum, &content), code);
	assert_string_equal(buffer_text(&content), expected);
}

static const struct span none;

static void test_hands_over_each_kind(void **state)
{
	(void)state;
	check(FILE_ASSEMBLY, "/app/App.dll", none, 0, "MZ inside");
	check(FILE_ASSEMBLY, "/Within.dll", none, 0, "MZ inside");
	check(FILE_ASSEMBLY, "/app/App", none, 0, "\177ELF its own");
	check(FILE_PDB, "/app/App.pdb", none, 0, "BSJB");
	check(FILE_DEPS_JSON, "/app/App.deps.json", none, 0, "{}");
}

static void test_nothing_leads_out_of_the_root(void **state)
{
	(void)state;
	check(FILE_ASSEMBLY, "/Absolute.dll", none, ENOENT, "");
	check(FILE_ASSEMBLY, "/Relative.dll", none, ENOENT, "");
	check(FILE_ASSEMBLY, "../Outside.dll", none, ENOENT, "");
	check(FILE_SOURCE, "/../Outside.cs", span_of(SOURCE_SHA1, SHA1_SIZE), ENOENT, "");
}

static void test_refuses_other_kinds_of_file(void **state)
{
	(void)state;
	check(FILE_ASSEMBLY, "/Pipe.dll", none, EINVAL, "");
	check(FILE_ASSEMBLY, "/app", none, EINVAL, "");
	check(FILE_ASSEMBLY, "/app/other", none, ENOEXEC, "");
	check(FILE_ASSEMBLY, "/app/secrets.json", none, ENOEXEC, "");
	check(FILE_PDB, "/app/secrets.json", none, ENOEXEC, "");
	check(FILE_DEPS_JSON, "/app/secrets.json", none, ENOEXEC, "");
	check(FILE_DEPS_JSON, "/Link.deps.json", none, ENOEXEC, "");
}

static void test_source_needs_its_checksum(void **state)
{
	const struct span sha256 = span_of(SOURCE_SHA256, SHA256_SIZE);

	(void)state;
	check(FILE_SOURCE, "/app/App.cs", sha256, 0, SOURCE_TEXT);
	check(FILE_SOURCE, "/app/App.cs", span_of(SOURCE_SHA1, SHA1_SIZE), 0, SOURCE_TEXT);
	check(FILE_SOURCE, "C:\\build\\Moved.cs", sha256, 0, SOURCE_TEXT);
	check(FILE_SOURCE, "/app/secrets.json", sha256, ESTALE, "");
	check(FILE_SOURCE, "/app/App.cs", none, ESTALE, "");
	check(FILE_SOURCE, "/app/App.cs", span_of(SOURCE_SHA256, 1), ESTALE, "");
}

static void test_lists_only_assemblies(void **state)
{
	AUTO_BUFFER struct buffer names = { 0 };

	(void)state;
	assert_int_equal(ask(MESSAGE_LIST_ASSEMBLIES, 0, "/app", none, &names), 0);
	assert_true(span_equal(buffer_span(&names), span_of("App.dll", sizeof("App.dll"))));
}

static void test_refuses_malformed_requests(void **state)
{
	(void)state;
	assert_int_equal(ask(MESSAGE_OPEN_FILE, 0, NULL, span_of_text("no end"), NULL), EBADMSG);
	assert_int_equal(ask(MESSAGE_OPEN_FILE, 1ULL << 32, "/app/App.dll", none, NULL), EBADMSG);
	assert_int_equal(ask(MESSAGE_QUIT, 0, "/app/App.dll", none, NULL), EBADMSG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_hands_over_each_kind),
		cmocka_unit_test(test_nothing_leads_out_of_the_root),
		cmocka_unit_test(test_refuses_other_kinds_of_file),
		cmocka_unit_test(test_source_needs_its_checksum),
		cmocka_unit_test(test_lists_only_assemblies),
		cmocka_unit_test(test_refuses_malformed_requests),
	};

	return cmocka_run_group_tests(tests, make_files, remove_files);
}
