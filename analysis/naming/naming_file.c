#include "analysis/naming/naming_file.h"

#include "analysis/naming/naming_pattern.h"
#include "common/buffer.h"
#include "common/map.h"
#include "common/text.h"
#include "store/read/sources.h"

#include <ctype.h>
#include <limits.h>

#define VERSIONS_MAX 100
#define FILES_WEIGHED_MAX 20000
#define PATHS_IN_MESSAGE_MAX 5
#define SEPARATORS "/\\"

const char *const file_match_names[] = { "name", "path", "checksum", NULL };

/* How well a recorded file suits what was asked for. */
struct fitness {
	enum file_match match;
	int parts; /* of the path, from its end */
	enum likeness likeness;
	bool own;
};

struct candidate {
	struct file_version version;
	struct fitness fitness;
};

struct candidates LIST_OF(struct candidate);

static int compare_fitness(struct fitness a, struct fitness b)
{
	return COMPARE(a.match, b.match) ?: COMPARE(a.parts, b.parts)
		       ?: COMPARE(a.likeness, b.likeness) ?: COMPARE(a.own, b.own);
}

static bool is_absolute(const char *path)
{
	return strspn(path, SEPARATORS) > 0 || (isalpha((unsigned char)path[0]) && path[1] == ':');
}

/* Its `parts` are 0 if not even the name is the same. */
static struct fitness weigh_path(const char *typed, const char *stored)
{
	struct fitness fitness = { .match = FILE_MATCH_NAME };
	enum likeness whole = compare_paths(typed, stored);

	if (whole != UNLIKE)
		return (struct fitness){ FILE_MATCH_PATH, INT_MAX, .likeness = whole };
	for (const char *end = typed; (end = strpbrk(end, SEPARATORS));) {
		enum likeness likeness = compare_paths(++end, stored);

		fitness.parts += likeness != UNLIKE;
		fitness.likeness = fitness.likeness ?: likeness;
	}
	return fitness;
}

static struct candidates weigh_versions(struct reader *reader, const char *path,
					struct file_versions versions)
{
	struct candidates candidates = { 0 };

	LIST_FOREACH (version, versions) {
		struct fitness fitness = { .parts = 1 };

		if (path)
			fitness = weigh_path(path, version->path);
		if (version->matches)
			fitness.match = FILE_MATCH_CHECKSUM;
		fitness.own = version->own;
		if (fitness.parts > 0 && (fitness.match != FILE_MATCH_NAME || is_absolute(path)))
			LIST_ADD(reader_arena(reader), candidates,
				 (struct candidate){ *version, fitness });
	}
	return candidates;
}

static bool is_in_same_assembly(const struct candidate *a, const struct candidate *b)
{
	return text_equal(a->version.assembly, b->version.assembly);
}

/* Of the files that the same build and assembly have, the one that suits best. */
static const struct candidate *fittest_beside(struct candidates candidates,
					      const struct candidate *first)
{
	const struct candidate *best = first;

	LIST_FOREACH (other, candidates)
		if (other->version.build == first->version.build &&
		    is_in_same_assembly(other, first) &&
		    compare_fitness(other->fitness, best->fitness) > 0)
			best = other;
	return best;
}

/* The first candidate of each assembly that has, in any build, a file that suits best. */
static struct candidates lead_of_best_assemblies(struct reader *reader,
						 struct candidates candidates)
{
	struct fitness best = candidates.items[0].fitness;
	AUTO_MAP struct map assemblies = { 0 };
	struct candidates leads = { 0 };

	LIST_FOREACH (candidate, candidates)
		if (compare_fitness(candidate->fitness, best) > 0)
			best = candidate->fitness;
	LIST_FOREACH (candidate, candidates)
		if (compare_fitness(candidate->fitness, best) == 0)
			map_ensure_text(&assemblies, candidate->version.assembly ?: "", 1, NULL);
	LIST_FOREACH (candidate, candidates) {
		void *waiting = map_find_text(&assemblies, candidate->version.assembly ?: "");

		if (!waiting)
			continue;
		map_remove(&assemblies, waiting);
		LIST_ADD(reader_arena(reader), leads, *fittest_beside(candidates, candidate));
	}
	return leads;
}

static void add_path(struct text_list *paths, const char *path)
{
	if (paths->count < VERSIONS_MAX && !text_list_contains(paths, path))
		text_list_add(paths, path);
}

/* Builds from different folders give one file many paths, so only one build of each counts. */
static struct text_list rival_paths(struct candidates candidates, struct candidates leads)
{
	struct text_list paths = { 0 };

	LIST_FOREACH (lead, leads) {
		LIST_FOREACH (other, candidates)
			if (other->version.build == lead->version.build &&
			    is_in_same_assembly(other, lead) &&
			    compare_fitness(other->fitness, lead->fitness) == 0)
				add_path(&paths, other->version.path);
	}
	return paths;
}

/* Makes them the failure's candidates, and gives the first few for its message. */
static const char *offer_paths(struct reader *reader, struct text_list *paths)
{
	AUTO_BUFFER struct buffer list = { 0 };

	text_list_sort(paths);
	for (size_t i = 0; i < paths->count; i++) {
		reader_offer(reader, paths->items[i]);
		if (i < PATHS_IN_MESSAGE_MAX)
			buffer_printf(&list, "%s%s", i ? ", " : "", paths->items[i]);
	}
	if (paths->count > PATHS_IN_MESSAGE_MAX)
		buffer_add_text(&list, ", ...");
	return arena_strdup(reader_arena(reader), buffer_text(&list));
}

static struct text_list nearest_paths(struct reader *reader, const struct file_argument *argument)
{
	const struct filter filter = { .service = argument->scope.service,
				       .build = argument->scope.build,
				       .own = true };
	const struct page newest = { .limit = FILES_WEIGHED_MAX, .descending = true };
	struct stored_files files = list_files(reader, &filter, &newest);
	struct text_list paths = { 0 };
	int least = INT_MAX;

	LIST_FOREACH (file, files) {
		int distance =
			naming_distance(path_file_name(argument->path), path_file_name(file->path));

		if (distance < least)
			text_list_free(&paths);
		if (distance > least || distance == INT_MAX)
			continue;
		least = distance;
		add_path(&paths, file->path);
	}
	return paths;
}

static int fail_as_unknown(struct reader *reader, const struct file_argument *argument)
{
	const char *where =
		argument->scope.service || argument->scope.build ? " in that service or build" : "";

	if (!argument->path)
		return reader_fail(reader, FAILURE_NOT_FOUND, "no source file%s has that checksum",
				   where);

	AUTO_TEXT_LIST struct text_list nearest = { 0 };
	/* Nobody mistypes the path that an editor sends. */
	if (!is_absolute(argument->path))
		nearest = nearest_paths(reader, argument);
	if (nearest.count > 0)
		return reader_fail(reader, FAILURE_NOT_FOUND,
				   "no source file%s matches %.200s; the nearest are: %s", where,
				   argument->path, offer_paths(reader, &nearest));
	return reader_fail(reader, FAILURE_NOT_FOUND,
			   "no source file%s matches %.200s. A file is known once its assembly has "
			   "run with a PDB, if it holds a method",
			   where, argument->path);
}

static struct file_versions versions_like(struct reader *reader, struct candidates candidates,
					  const struct candidate *chosen)
{
	AUTO_MAP struct map builds = { 0 };
	struct file_versions versions = { 0 };

	map_ensure_id(&builds, chosen->version.build, 1, NULL);
	LIST_ADD(reader_arena(reader), versions, chosen->version);
	LIST_FOREACH (other, candidates) {
		bool is_same_file = is_in_same_assembly(other, chosen) ||
				    text_equal(other->version.path, chosen->version.path);
		bool is_new = false;

		if (is_same_file && versions.count < VERSIONS_MAX)
			map_ensure_id(&builds, other->version.build, 1, &is_new);
		if (is_new)
			LIST_ADD(reader_arena(reader), versions,
				 fittest_beside(candidates, other)->version);
	}
	return versions;
}

int naming_find_file(struct reader *reader, const struct file_argument *argument,
		     struct named_file *file)
{
	const char *path = argument->path;

	while (path && path[0] == '.' && strspn(path + 1, SEPARATORS) > 0)
		path += 2;

	struct file_versions versions = find_file_versions(
		reader, argument->scope, path ? path_file_name(path) : NULL, argument->checksums);
	struct candidates candidates = weigh_versions(reader, path, versions);
	if (candidates.count == 0)
		return fail_as_unknown(reader, argument);

	struct candidates leads = lead_of_best_assemblies(reader, candidates);
	AUTO_TEXT_LIST struct text_list rivals = rival_paths(candidates, leads);
	if (rivals.count > 1)
		return reader_fail(reader, FAILURE_AMBIGUOUS,
				   "%.200s matches %zu files; give more of the path: %s",
				   argument->path ?: "that checksum", rivals.count,
				   offer_paths(reader, &rivals));
	*file = (struct named_file){ leads.items[0].fitness.match,
				     versions_like(reader, candidates, &leads.items[0]) };
	return 0;
}
