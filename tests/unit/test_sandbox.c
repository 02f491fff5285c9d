/* Each action works in a child of the test, and is refused once that child is confined. */
#include "common/io.h"
#include "daemon/worker/sandbox.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <cmocka.h>

#define NO_LANDLOCK 77

static char folder[] = "/tmp/inlinewatch-sandbox-XXXXXX";
static const struct sockaddr_un own_socket = { AF_UNIX, "socket" };
static int listener;
static int unconnected;

static int make_files(void **state)
{
	(void)state;
	assert_non_null(mkdtemp(folder));
	assert_int_equal(chdir(folder), 0);
	assert_int_equal(mkdir("state", 0700) | close(creat("outside", 0600)), 0);
	listener = socket(AF_UNIX, SOCK_STREAM, 0);
	assert_int_equal(bind(listener, (const struct sockaddr *)&own_socket, sizeof(own_socket)),
			 0);
	return listen(listener, 8);
}

static int remove_files(void **state)
{
	(void)state;
	unlink("state/new");
	return close(listener) | unlink("socket") | unlink("outside") | rmdir("state") |
	       rmdir(folder);
}

static bool make_socket(void)
{
	return socket(AF_INET, SOCK_STREAM, 0) >= 0;
}

static bool make_datagram_pair(void)
{
	int ends[2];

	return socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0;
}

static bool connect_socket(void)
{
	return connect(unconnected, (const struct sockaddr *)&own_socket, sizeof(own_socket)) == 0;
}

static bool execute(void)
{
	return execl("/bin/true", "true", NULL) == 0;
}

static bool start_process(void)
{
	pid_t pid = fork();

	if (pid == 0)
		_exit(EXIT_SUCCESS);
	return pid > 0;
}

static bool reach_parent(void)
{
	return kill(getppid(), 0) == 0 || syscall(SYS_tgkill, getppid(), getppid(), 0) == 0;
}

static bool direct_signals(void)
{
	return fcntl(unconnected, F_SETOWN, getpid()) == 0;
}

static bool change_mode(void)
{
	return chmod("outside", 0600) == 0;
}

static bool open_outside(void)
{
	return open("outside", O_RDONLY) >= 0 || open("outside", O_WRONLY) >= 0;
}

static bool write_inside(void)
{
	return open("state/new", O_RDWR | O_CREAT, 0600) >= 0;
}

static int confine(bool needs_landlock)
{
	if (sandbox_drop_privileges("state", NULL) < 0)
		abort();
	if (needs_landlock && sandbox_confine_files("state", NULL) < 0)
		return NO_LANDLOCK;
	if (sandbox_filter_system_calls(NULL) < 0)
		abort();
	return 0;
}

static bool succeeds(bool (*action)(void), bool confined, bool needs_landlock)
{
	pid_t pid = fork();
	int status;

	if (pid == 0) {
		unconnected = socket(AF_UNIX, SOCK_STREAM, 0);
		int code = confined ? confine(needs_landlock) : 0;

		_exit(code ? code : !action());
	}
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_true(WIFEXITED(status));
	if (WEXITSTATUS(status) == NO_LANDLOCK)
		skip();
	return WEXITSTATUS(status) == 0;
}

static void test_filter_refuses(void **state)
{
	bool (*const actions[])(void) = {
		make_socket,   make_datagram_pair, connect_socket, execute,
		start_process, reach_parent,	   direct_signals, change_mode,
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(actions); i++) {
		assert_true(succeeds(actions[i], false, false));
		assert_false(succeeds(actions[i], true, false));
	}
}

static void test_only_the_state_folder_can_be_opened(void **state)
{
	(void)state;
	assert_true(succeeds(open_outside, false, true));
	assert_false(succeeds(open_outside, true, true));
	assert_true(succeeds(write_inside, true, true));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_filter_refuses),
		cmocka_unit_test(test_only_the_state_folder_can_be_opened),
	};

	return cmocka_run_group_tests(tests, make_files, remove_files);
}
