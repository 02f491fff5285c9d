#include "daemon/worker/crash_report.h"

#include "collector/recorder/working_for.h"
#include "common/system.h"
#include "daemon/protocol.h"
#include "daemon/worker/worker.h"

#include <signal.h>
#include <unistd.h>

/* The sanitiser has handlers and stacks of its own, and its report says more than ours. */
#ifdef __SANITIZE_ADDRESS__
#define CATCHES_CRASHES false
#else
#define CATCHES_CRASHES true
#endif

/* A crash on another thread, as in serving a request, is no process's doing. */
static _Thread_local volatile bool reads_events;

/* It allocates nothing, as the heap may be what is broken. */
static void report(pid_t working_for)
{
	const struct message message = { .type = MESSAGE_CRASHED, .id = (uint64_t)working_for };

	message_send(WORKER_CHANNEL, &message, MSG_DONTWAIT);
}

static void on_crash(int number, siginfo_t *signal, void *registers)
{
	bool is_from_outside = signal->si_code <= 0 && signal->si_pid != getpid();

	(void)registers;
	/* Such a signal hits any thread at any moment, and so says nothing. */
	if (is_from_outside)
		report(0);
	else if (reads_events)
		report(working_for_on_this_thread());
	raise(number);
}

void crash_report_install(void)
{
	const struct sigaction action = { .sa_sigaction = on_crash,
					  .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND };

	reads_events = true;
	for (int number = 1; CATCHES_CRASHES && number < NSIG; number++)
		if (is_crash_signal(number))
			sigaction(number, &action, NULL);
}

void crash_report_watch_thread(struct signal_stack *stack)
{
	const stack_t alternate = { .ss_sp = stack->bytes, .ss_size = sizeof(stack->bytes) };

	reads_events = true;
	if (CATCHES_CRASHES)
		sigaltstack(&alternate, NULL);
}

void crash_report_stuck(void)
{
	report(working_for_latest());
}
