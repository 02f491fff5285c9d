/* What works on a host, and what to do about the rest: the rows of `inlinewatch doctor`. */
#pragma once

#include "store/read/processes.h"

enum health_topic {
	TOPIC_DAEMON,
	TOPIC_RIGHTS,
	TOPIC_SAMPLING,
	TOPIC_PROCESSES,
	TOPIC_RECORDING,
	TOPIC_LIMITS,
	TOPIC_ASSEMBLIES,
	TOPIC_PDBS,
	TOPIC_SOURCES,
};

/* The worst first. */
enum health {
	HEALTH_PROBLEM, /* some code gets no verdicts at all */
	HEALTH_LIMITED, /* answers are poorer than they could be */
	HEALTH_UNKNOWN,
	HEALTH_OK,
};

extern const char *const health_topic_names[];
extern const char *const health_names[];

struct health_note {
	enum health_topic topic;
	enum health health;
	struct texts subjects; /* what it is about; none if that is the host */
	const char *detail;    /* whole sentences, which end with the remedy */
};

struct checkup {
	struct arena *arena;
	struct LIST_OF(struct health_note) notes; /* by topic, and then by health */
};

/* Subjects with the same detail share a note. `subject` may be NULL. Both texts are copied. */
void checkup_note(struct checkup *checkup, enum health_topic topic, enum health health,
		  const char *subject, const char *format, ...) PRINTF_LIKE(5, 6);
bool checkup_has_topic(const struct checkup *checkup, enum health_topic topic);

/* The processes that run, which may come from a survey and not from a database. */
void check_processes(struct checkup *checkup, struct stored_processes running);
/* Late attaches and other gaps. */
void check_recordings(struct checkup *checkup, struct reader *reader,
		      struct stored_processes running);
/* Unreadable files, Debug builds, and missing PDBs and sources. */
void check_code(struct checkup *checkup, struct reader *reader, struct ids builds);
/* Says of each topic without a note that it could not be checked, and why. */
void checkup_leave_rest_unknown(struct checkup *checkup, const char *why);
