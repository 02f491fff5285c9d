/* The worker's last words: it tells the broker whose input it crashed on. */
#pragma once

/* For the handler, which must run even when the thread's own stack has overflowed. */
struct signal_stack {
	char bytes[64 << 10];
};

void crash_report_install(void);
/* Each thread that records calls this first. `stack` must last as long as the thread. */
void crash_report_watch_thread(struct signal_stack *stack);
/* Before the worker gives up on a recording that is stuck. */
void crash_report_stuck(void);
