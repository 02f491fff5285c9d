#include "daemon/worker/sandbox.h"

#include "common/io.h"
#include "common/system.h"

#include <fcntl.h>
#include <libgen.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Rights that later versions of Landlock added, which older headers lack. */
#define FILE_RIGHTS_OF_VERSION_1 ((1ULL << 13) - 1)
#define FILE_RIGHT_REFER (1ULL << 13)
#define FILE_RIGHT_TRUNCATE (1ULL << 14)

#define SOCKET_TYPE_MASK 0xf

/* Names that an architecture lacks are skipped. */
static const char allowed_calls[] =
	/* Memory, threads and time. */
	"brk mmap mmap2 munmap mremap mprotect madvise futex futex_time64 set_robust_list rseq "
	"sched_yield sched_getaffinity getcpu exit exit_group restart_syscall rt_sigaction "
	"rt_sigprocmask rt_sigreturn sigreturn sigaltstack clock_gettime clock_gettime64 "
	"clock_getres gettimeofday time nanosleep clock_nanosleep clock_nanosleep_time64 "
	/* About itself. */
	"getpid getppid gettid getuid geteuid getgid getegid getuid32 geteuid32 getrandom "
	"getrusage sysinfo uname "
	/* Descriptors. */
	"read readv pread64 preadv write writev pwrite64 pwritev lseek _llseek close dup fstat "
	"fstat64 fstatfs fstatfs64 fadvise64 pipe pipe2 eventfd2 memfd_create "
	/* The database. */
	"open openat stat stat64 lstat lstat64 newfstatat fstatat64 statx statfs statfs64 access "
	"faccessat faccessat2 readlink readlinkat getcwd getdents64 unlink unlinkat flock fsync "
	"fdatasync ftruncate ftruncate64 fallocate "
	/* Waiting. */
	"poll ppoll ppoll_time64 select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait "
	"epoll_pwait2 timerfd_create timerfd_settime timerfd_settime64 "
	/* Sockets that it was given. */
	"accept accept4 recv recvfrom recvmsg shutdown getsockname getpeername getsockopt "
	"setsockopt";

/* Not F_SETOWN, which sends signals, nor F_SETLEASE, which would make a deploy wait. */
static const int allowed_file_controls[] = {
	F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD,  F_SETFD,	 F_GETFL,     F_SETFL,
	F_GETLK, F_SETLK,	  F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW,
};

static bool stat_nearest(const char *folder, struct stat *status)
{
	AUTO_FREE char *path = xstrdup(folder);

	for (char *nearest = path; stat(nearest, status) < 0; nearest = dirname(nearest))
		if (errno != ENOENT || strcmp(nearest, ".") == 0)
			return false;
	return true;
}

int sandbox_drop_privileges(const char *folder, struct error *error)
{
	struct stat status;

	/* Only root can lower this, and without new privileges nobody else needs to. */
	for (int capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0; capability++)
		continue;

	/* Root without its capabilities could not write there, and would leave root's files. */
	if (geteuid() == 0 && stat_nearest(folder, &status) && status.st_uid != 0) {
		const struct credentials owner = { .uid = status.st_uid, .gid = status.st_gid };

		if (assume_credentials(&owner) == 0)
			return 0;
	}
	int r = drop_capabilities();
	return r < 0 ? error_set(error, r, "cannot drop capabilities: %s", strerror(-r)) : 0;
}

static int allow_beneath(int ruleset, const char *path, uint64_t rights)
{
	AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
	const struct landlock_path_beneath_attr rule = { .allowed_access = rights,
							 .parent_fd = fd };

	if (fd < 0)
		return -1;
	return (int)syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

int sandbox_confine_files(const char *folder, struct error *error)
{
	long version =
		syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);

	if (version < 0)
		return error_errno(error, "Landlock is not available");
	const struct landlock_ruleset_attr denied = {
		.handled_access_fs = FILE_RIGHTS_OF_VERSION_1 |
				     (version >= 2 ? FILE_RIGHT_REFER : 0) |
				     (version >= 3 ? FILE_RIGHT_TRUNCATE : 0),
	};
	uint64_t needed = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE |
			  LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
			  LANDLOCK_ACCESS_FS_REMOVE_FILE | FILE_RIGHT_TRUNCATE;
	AUTO_CLOSE int ruleset =
		(int)syscall(SYS_landlock_create_ruleset, &denied, sizeof(denied), 0);

	if (ruleset < 0 || allow_beneath(ruleset, folder, needed & denied.handled_access_fs) < 0)
		return error_errno(error, "cannot make a Landlock rule");
	/* SQLite seeds itself from here, and does without if it must. */
	allow_beneath(ruleset, "/dev/urandom", LANDLOCK_ACCESS_FS_READ_FILE);
	if (syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
		return error_errno(error, "cannot apply Landlock");
	return 0;
}

static int allow_if(scmp_filter_ctx filter, int call, struct scmp_arg_cmp condition)
{
	return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call, 1, &condition);
}

static int add_conditional_rules(scmp_filter_ctx filter)
{
	const struct {
		int call;
		struct scmp_arg_cmp condition;
	} rules[] = {
		{ SCMP_SYS(clone), { 0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD } },
		/* For abort. */
		{ SCMP_SYS(tgkill), { 0, SCMP_CMP_EQ, (scmp_datum_t)getpid(), 0 } },
		{ SCMP_SYS(prctl), { 0, SCMP_CMP_EQ, PR_SET_NAME, 0 } },
		{ SCMP_SYS(ioctl), { 1, SCMP_CMP_EQ, FIONREAD, 0 } },
		/* With that flag, sending connects. */
		{ SCMP_SYS(send), { 3, SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, 0 } },
		{ SCMP_SYS(sendto), { 3, SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, 0 } },
		{ SCMP_SYS(sendmsg), { 2, SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, 0 } },
		/* A datagram pair could send to any socket's address. */
		{ SCMP_SYS(socketpair),
		  { 1, SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_SEQPACKET } },
	};
	/* Its flags are beyond a filter's sight. On this error the C library uses clone. */
	int r = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);

	for (size_t i = 0; r == 0 && i < ARRAY_LENGTH(rules); i++)
		r = allow_if(filter, rules[i].call, rules[i].condition);
	for (size_t i = 0; r == 0 && i < ARRAY_LENGTH(allowed_file_controls); i++) {
		const struct scmp_arg_cmp command = { 1, SCMP_CMP_EQ, allowed_file_controls[i], 0 };

		r = allow_if(filter, SCMP_SYS(fcntl), command);
		if (r == 0)
			r = allow_if(filter, SCMP_SYS(fcntl64), command);
	}
	return r;
}

/* A call that is not allowed fails, so that a newer library's optional calls do no harm. */
int sandbox_filter_system_calls(struct error *error)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int r = filter ? add_conditional_rules(filter) : -ENOMEM;
	AUTO_FREE char *names = xstrdup(allowed_calls);

	for (char *rest = names; r == 0 && rest;) {
		int call = seccomp_syscall_resolve_name(strsep(&rest, " "));

		if (call != __NR_SCMP_ERROR)
			r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
	}
	if (r == 0)
		r = seccomp_load(filter);
	seccomp_release(filter);
	return r < 0 ? error_set(error, r, "cannot load the seccomp filter: %s", strerror(-r)) : 0;
}
