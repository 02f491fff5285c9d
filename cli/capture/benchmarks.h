/* BenchmarkDotNet: its host builds a program, and starts that once for each benchmark. */
#pragma once

#include "common/map.h"
#include "common/text.h"
#include "process/identify.h"

/* What a benchmark's process is told. The texts are borrowed from its command line. */
struct benchmark {
	const char *name; /* with its parameters; NULL if the process runs no benchmark */
	const char *job;
	const char *number; /* among the host's benchmarks */
};

struct benchmark benchmark_of_process(const struct process_view *view);
/* Whether the program itself uses BenchmarkDotNet. Only its children show that it is the host. */
bool may_host_benchmarks(const char *program);

/*
 * A name that no other benchmark has, after `prefix` if that is not NULL; for the caller to free.
 * `known` starts empty, and remembers those given.
 */
char *benchmark_service(const struct benchmark *benchmark, const char *prefix, struct map *known);
/* The projects of the program that the host has generated, apart from that itself. */
void benchmark_list_own(const char *program, struct text_list *names);
