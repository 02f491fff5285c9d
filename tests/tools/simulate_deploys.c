/*
 * Usage: simulate_deploys DATABASE DEPLOYS SITES
 * Deploys a made-up service once a day, under a retention that leaves only its last two builds.
 * Then prints as JSON what the history says of some sites, beside the verdicts that they were
 * given.
 */
#include "analysis/changes/stretch.h"
#include "tests/support/made_up_service.h"

#include <inttypes.h>
#include <stdio.h>

/* The churn, in thousandths. docs/performance.md states it in words. */
#define REPLACED_CALLERS 5   /* in each deploy, by new ones with new callees */
#define EDITED_SITES 5	     /* in each deploy, get another verdict for good */
#define LUKEWARM_CALLERS 300 /* are optimised in every other build, by chance */
#define DRIFTING_SITES 60    /* get their verdict by chance in each build */
#define ROLLBACKS 50

#define FIRST_DAY (20000 * DAY)
#define WATCHED_CALLERS 40
#define DEPLOYS_MAX 10000
#define SITES_MAX 1000000

struct caller_habits {
	bool is_lukewarm;
	bool drifts[MADE_UP_CALLS];
	char outcomes[MADE_UP_CALLS];
};

struct simulation {
	struct store *store;
	unsigned seed;
	size_t caller_count;
	int next_number;
	struct caller_habits *habits;
	struct made_up_caller *callers;
	/* What each watched site was given, a letter for each deploy. These are never replaced. */
	struct buffer given[WATCHED_CALLERS][MADE_UP_CALLS];
	int64_t service;
};

static bool happens(struct simulation *simulation, int thousandths)
{
	return rand_r(&simulation->seed) % 1000 < thousandths;
}

static char any_outcome(struct simulation *simulation)
{
	static const char outcomes[] = "iiiiiiiiiirrrruucgmI";

	return outcomes[rand_r(&simulation->seed) % (int)strlen(outcomes)];
}

static void write_caller(struct simulation *simulation, size_t index)
{
	struct caller_habits *habits = &simulation->habits[index];

	simulation->callers[index].number = simulation->next_number++;
	habits->is_lukewarm = happens(simulation, LUKEWARM_CALLERS);
	for (int i = 0; i < MADE_UP_CALLS; i++) {
		habits->drifts[i] = happens(simulation, DRIFTING_SITES);
		habits->outcomes[i] = any_outcome(simulation);
	}
}

static void edit_caller(struct simulation *simulation, size_t index)
{
	struct caller_habits *habits = &simulation->habits[index];
	char *outcomes = simulation->callers[index].outcomes;

	if (index >= WATCHED_CALLERS && happens(simulation, REPLACED_CALLERS))
		write_caller(simulation, index);

	bool stays_cold = habits->is_lukewarm && happens(simulation, 500);
	for (int i = 0; i < MADE_UP_CALLS; i++) {
		if (happens(simulation, EDITED_SITES))
			habits->outcomes[i] = habits->outcomes[i] == 'i' ? 'r' : 'i';
		outcomes[i] = habits->outcomes[i];
		if (habits->drifts[i])
			outcomes[i] = any_outcome(simulation);
		if (stays_cold)
			outcomes[i] = '.';
	}
}

static void deploy(struct simulation *simulation, int day, int build,
		   const struct made_up_caller *callers)
{
	int64_t started = FIRST_DAY + day * DAY;
	const struct made_up_run run = { "shop",
					 build,
					 started,
					 started + DAY - MINUTE,
					 .callers = callers,
					 .caller_count = simulation->caller_count };

	simulation->service = run_made_up_service(simulation->store, &run).service;
	prune_fully(simulation->store, (struct retention){ .max_age = HOUR }, run.ended + 2 * HOUR);
	for (size_t caller = 0; caller < WATCHED_CALLERS; caller++) {
		for (size_t i = 0; i < MADE_UP_CALLS; i++)
			buffer_add_char(&simulation->given[caller][i], callers[caller].outcomes[i]);
	}
}

static void deploy_all(struct simulation *simulation, int deploys)
{
	size_t size = simulation->caller_count * sizeof(*simulation->callers);
	AUTO_FREE struct made_up_caller *previous = xmalloc(size);
	int latest = 0;
	int before = 0;

	for (size_t i = 0; i < simulation->caller_count; i++)
		write_caller(simulation, i);
	for (int day = 0; day < deploys; day++) {
		if (before && happens(simulation, ROLLBACKS)) {
			deploy(simulation, day, before, previous);
			before = latest = 0;
			continue;
		}
		memcpy(previous, simulation->callers, size);
		for (size_t i = 0; i < simulation->caller_count; i++)
			edit_caller(simulation, i);
		before = latest;
		latest = day + 1;
		deploy(simulation, day, latest, simulation->callers);
	}
}

static void print_site(struct simulation *simulation, struct reader *reader, int caller, int call)
{
	const struct site_key site = made_up_site(simulation->store, caller, call);

	reader_begin(reader, 0);

	struct stretches stretches = site_stretches(reader, simulation->service, &site);
	printf("{\"given\": \"%s\", \"stretches\": [",
	       buffer_text(&simulation->given[caller][call]));
	LIST_FOREACH (stretch, stretches)
		printf("%s[\"%s\", %" PRId64 ", %" PRId64 ", %s]",
		       stretch == stretches.items ? "" : ", ", verdict_names[stretch->verdict],
		       (stretch->first.time - FIRST_DAY) / DAY,
		       (stretch->last.time - FIRST_DAY) / DAY,
		       stretch->doubt == START_IS_KNOWN ? "true" : "false");
	puts("]}");
	reader_end(reader, NULL);
}

static int simulate(const char *path, int deploys, size_t caller_count, struct error *error)
{
	CLEANUP(store_closep) struct store *store = NULL;
	CLEANUP(reader_closep) struct reader *reader = NULL;
	AUTO_FREE struct caller_habits *habits = xcalloc(caller_count, sizeof(*habits));
	AUTO_FREE struct made_up_caller *callers = xcalloc(caller_count, sizeof(*callers));

	if (store_open(path, &store, error) < 0 || reader_open(path, &reader, error) < 0)
		return -EIO;

	struct simulation simulation = { store, 1, caller_count, .habits = habits,
					 .callers = callers };
	deploy_all(&simulation, deploys);
	for (int caller = 0; caller < WATCHED_CALLERS; caller++) {
		for (int call = 0; call < MADE_UP_CALLS; call++) {
			print_site(&simulation, reader, caller, call);
			buffer_free(&simulation.given[caller][call]);
		}
	}
	return 0;
}

int main(int count, char **arguments)
{
	long deploys = count == 4 ? strtol(arguments[2], NULL, 10) : 0;
	long sites = count == 4 ? strtol(arguments[3], NULL, 10) : 0;
	struct error error = { "usage: simulate_deploys DATABASE DEPLOYS SITES" };

	if (deploys > 0 && deploys <= DEPLOYS_MAX && sites >= WATCHED_CALLERS * MADE_UP_CALLS &&
	    sites <= SITES_MAX &&
	    simulate(arguments[1], (int)deploys, (size_t)sites / MADE_UP_CALLS, &error) == 0)
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n", error.text);
	return EXIT_FAILURE;
}
