/* What is known of a .NET process, whether it is alive or has left a trace file. */
#pragma once

#include "common/text.h"

#include <stdint.h>

/* The program through which `analyze` and --predict force compilations. */
#define HELPER_FILE "inlinewatch-helper.dll"

/* What a process's environment says of its JIT. Each is false where that is not known. */
struct jit_settings {
	bool tiering_off;
	bool ready_to_run_off;
	bool default_tiers; /* no variable changes when a method moves up a tier */
};

/* Who a live process runs as, and what it would take to watch it. */
struct process_access {
	bool is_known;
	uint32_t uid;
	uint32_t gid;
	uint32_t missing_capabilities; /* see process/rights.h */
};

/* The owner of a namespace's services is this and its name, which no uid or unit can be. */
#define NAMESPACE_OWNER_PREFIX "namespace:"

/* What is NULL or 0 is unknown. Whoever is given one copies the texts that it keeps. */
struct process_facts {
	/* Boot id, pid and start time, in any stable form. NULL for a trace file. */
	const char *identity;
	int64_t pid;	 /* 0: the trace's */
	int64_t started; /* 0: the trace's start */
	/* NULL: the name of `program`, less ".dll"; failing that, from the trace. */
	const char *service;
	const char *owner;   /* required: a host uid, a DynamicUser's unit, or a namespace */
	const char *label;   /* INLINEWATCH_BUILD. NULL: the entry assembly's version */
	const char *program; /* absolute: the .dll on the command line, else the executable */
	const char *runtime; /* such as 9.0.4. NULL: from the mapped files, or the trace */
	const char *unit;
	const char *container;
	const char *namespace; /* these three are of Kubernetes */
	const char *pod;
	const char *node;
	struct process_access access;
	struct jit_settings jit;
	/*
	 * If `analyze` forces the code to compile: the paths of the build's assemblies, which may
	 * lie in several folders. `program` is the first. It is borrowed until the recording ends.
	 */
	const struct text_list *analyzed;
	/* It was suspended until now. Otherwise its mapped files tell whether we came late. */
	bool from_start;
};

#define PROCESS_FACT_TEXTS 11

/* Each text in turn, for an `index` below PROCESS_FACT_TEXTS. */
const char **process_fact_text(const struct process_facts *facts, size_t index);

/* For facts that own their texts, as do those that were identified or decoded. */
void process_facts_free(struct process_facts *facts);
#define AUTO_PROCESS_FACTS CLEANUP(process_facts_free)
