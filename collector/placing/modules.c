#include "collector/placing/modules.h"

#include "common/utf.h"
#include "dotnet/assembly/paths.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

/* A program that loads assemblies for ever may still come to a new part of the framework. */
#define MODULES_FOR_FRAMEWORK 1024
#define BINDINGS_MAX (4 * (size_t)PLACER_MODULES_MAX)
#define PROBED_FOLDERS_MAX 16
#define CORE_LIBRARY "System.Private.CoreLib"

struct module_name {
	struct module *modules; /* chained by same_name, oldest first */
	bool asked;		/* some reference has been resolved by this name */
	bool searched;
};

static const uint8_t no_pdb_id[GUID_SIZE];

static char *lower_case(const char *text, size_t length)
{
	char *copy = xstrndup(text, length);

	for (char *at = copy; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return copy;
}

static char *name_of_path(const char *path)
{
	const char *file = path_file_name(path);
	char *name = lower_case(file, strlen(file));

	if (text_ends_with(name, " (deleted)"))
		name[strlen(name) - strlen(" (deleted)")] = '\0';
	if (text_ends_with(name, ".dll") || text_ends_with(name, ".exe"))
		name[strlen(name) - strlen(".dll")] = '\0';
	return name;
}

static size_t folder_length(const char *path)
{
	return (size_t)(path_file_name(path) - path);
}

static bool is_named_as_core_library(const struct module *module)
{
	return strcasecmp(module->name, CORE_LIBRARY) == 0;
}

static struct module_name *name_entry(struct domain *domain, const char *name)
{
	return map_ensure_text(&domain->module_names, name, sizeof(struct module_name), NULL);
}

void modules_note_folder(struct domain *domain, const char *path)
{
	AUTO_FREE char *folder = xstrndup(path, folder_length(path));

	if (*folder && domain->folders.count < PROBED_FOLDERS_MAX &&
	    !text_list_contains(&domain->folders, folder))
		text_list_add(&domain->folders, folder);
}

static struct module *add_module(struct domain *domain, const char *path,
				 const struct bundle_file *entry, enum presence presence)
{
	size_t reserved = path_is_in_shared_framework(path) ? 0 : MODULES_FOR_FRAMEWORK;

	if (domain->module_count + reserved >= PLACER_MODULES_MAX || strlen(path) >= PATH_MAX)
		return NULL;
	struct module *module = xcalloc(1, sizeof(*module));

	module->public.path = xstrdup(path);
	module->name = name_of_path(entry ? entry->path : path);
	module->presence = presence;
	if (entry) {
		module->bundled = *entry;
		module->bundled.path = xstrdup(entry->path);
		module->public.entry = module->bundled.path;
	}
	struct module_name *name = name_entry(domain, module->name);
	struct module **last = &name->modules;

	while (*last)
		last = &(*last)->same_name;
	*last = module;
	/* What the JIT adds to a method is found there, and is in no reference that could ask. */
	domain->stale |= is_named_as_core_library(module);
	if (presence != PRESENCE_PROBED) {
		domain->stale |= name->asked || name->modules->was_read;
		modules_note_folder(domain, path);
	}
	domain->modules_changed = true;
	ARRAY_APPEND(domain->modules, domain->module_count, domain->module_capacity, module);
	return module;
}

/* The latest module at this path, or in this entry of the bundle at this path. */
static struct module *find_path(struct domain *domain, const char *path, const char *entry)
{
	AUTO_FREE char *key = name_of_path(entry ? entry : path);
	const struct module_name *name = map_find_text(&domain->module_names, key);
	struct module *found = NULL;

	for (struct module *at = name ? name->modules : NULL; at; at = at->same_name) {
		if (text_equal(at->public.path, path) && text_equal(at->public.entry, entry))
			found = at;
	}
	return found;
}

static void raise_presence(struct domain *domain, struct module *module, enum presence presence)
{
	if (module->presence >= presence)
		return;
	bool has_rival = modules_have_namesakes(domain, module);

	domain->stale |= has_rival || module->presence == PRESENCE_UNLOADED;
	domain->modules_changed = true;
	module->presence = presence;
}

struct module *modules_add_file(struct domain *domain, const char *path, enum presence presence)
{
	struct module *module = find_path(domain, path, NULL);

	if (!module || module->presence == PRESENCE_UNLOADED)
		return add_module(domain, path, NULL, presence);
	raise_presence(domain, module, presence);
	return module;
}

int modules_add_bundle(struct domain *domain, const char *path, struct error *error)
{
	CLEANUP(bundle_freep) struct bundle *bundle = NULL;
	struct image image;
	int fd = domain->hooks.open(domain->hooks.context, path, error);

	if (fd < 0)
		return fd;
	int result = image_of_file(fd, &image, error);

	if (result >= 0)
		result = bundle_open(&image, &bundle, error);
	close(fd);
	if (result < 0)
		return result;
	for (size_t i = 0; i < bundle->n_files; i++) {
		const struct bundle_file *entry = &bundle->files[i];

		if (entry->type == BUNDLE_ASSEMBLY && !find_path(domain, path, entry->path))
			add_module(domain, path, entry, PRESENCE_LISTED);
	}
	return 0;
}

bool module_is_verified(const struct module *module)
{
	return memcmp(module->pdb_id, no_pdb_id, GUID_SIZE) != 0;
}

static void note_reading(struct domain *domain, struct module *module)
{
	ARRAY_APPEND(domain->readings, domain->reading_count, domain->reading_capacity, module);
}

void module_reject(struct domain *domain, struct module *module, const char *cause)
{
	if (module->unusable)
		return;
	module->unusable = true;
	domain->stale |= module->public.assembly != NULL;
	if (module->presence == PRESENCE_PROBED)
		return;
	domain->modules_changed = true;
	note_reading(domain, module);
	if (domain->hooks.unusable)
		domain->hooks.unusable(domain->hooks.context, module->public.path, cause);
}

static int pin_by_path(struct domain *domain, struct module *module, struct assembly **ret,
		       struct error *error)
{
	const struct bundle_file *entry = module->public.entry ? &module->bundled : NULL;

	if (!entry && folder_length(module->public.path) == 0 &&
	    module->presence == PRESENCE_LOADED)
		return error_set(error, -ENOENT, "it was loaded from memory, not from a file");
	int fd = domain->hooks.open(domain->hooks.context, module->public.path, error);

	if (fd < 0)
		return fd;
	assembly_file_release(domain->cache, TAKE(module->file));
	int result = assembly_file_hold(domain->cache, fd, entry, &module->file, error);

	return result < 0 ? result : assembly_file_pin(domain->cache, module->file, ret, error);
}

static bool is_what_was_loaded(const struct module *module, const struct assembly *assembly)
{
	if (module->was_read && memcmp(module->hash, assembly->hash, sizeof(module->hash)) != 0)
		return false;
	return !module_is_verified(module) ||
	       memcmp(module->pdb_id, assembly->pdb.id, GUID_SIZE) == 0;
}

bool module_read(struct domain *domain, struct module *module)
{
	struct assembly *assembly = NULL;
	struct error error;
	int result = -EBADF;

	if (module->unusable || module->public.assembly)
		return !module->unusable;
	if (module->file)
		result = assembly_file_pin(domain->cache, module->file, &assembly, &error);
	if (result == -EBADF)
		result = pin_by_path(domain, module, &assembly, &error);
	if (result >= 0 && !is_what_was_loaded(module, assembly)) {
		assembly_file_unpin(domain->cache, assembly);
		result = error_set(&error, -ESTALE,
				   "the file is not the one that the process loaded");
	}
	if (result < 0) {
		assembly_file_release(domain->cache, TAKE(module->file));
		module_reject(domain, module, error.text);
		return false;
	}
	module->public.assembly = assembly;
	module->is_core_library = text_equal(assembly->name, CORE_LIBRARY);
	if (!module->was_read) {
		module->bit = domain->reading_count < 64 ? UINT64_C(1) << domain->reading_count : 0;
		note_reading(domain, module);
	}
	module->was_read = true;
	memcpy(module->hash, assembly->hash, sizeof(module->hash));
	return true;
}

struct binding *modules_binding(struct domain *domain, uint64_t module_id)
{
	struct binding *binding = map_find_id(&domain->bindings, module_id);

	if (binding)
		return binding;
	/* A forgotten id that is still in use is bound again by its methods. */
	if (map_count(&domain->bindings) >= BINDINGS_MAX)
		map_remove(&domain->bindings, map_first(&domain->bindings));
	return map_ensure_id(&domain->bindings, module_id, sizeof(struct binding), NULL);
}

/* Whether what is known of a module allows it to be the one that the runtime now reports. */
static bool can_be_loaded(const struct module *module, const struct module_event *event)
{
	if (module->unusable && module->presence != PRESENCE_LOADED)
		return false;
	if (module_is_verified(module))
		return memcmp(module->pdb_id, event->pdb_id, GUID_SIZE) == 0;
	/* With no id to go by, the file may have changed since it was last loaded. */
	return module->presence != PRESENCE_UNLOADED && !(module->was_read && module->loads > 0);
}

/* The runtime gives a bundled assembly a bare name, or a path beside the bundle. */
static struct module *find_bundled(struct domain *domain, const char *path)
{
	AUTO_FREE char *key = name_of_path(path);
	const struct module_name *name = map_find_text(&domain->module_names, key);
	size_t length = folder_length(path);

	for (struct module *at = name ? name->modules : NULL; at; at = at->same_name) {
		bool beside = length == folder_length(at->public.path) &&
			      strncmp(path, at->public.path, length) == 0;

		if (at->public.entry && (length == 0 || beside))
			return at;
	}
	return NULL;
}

static struct module *module_for_event(struct domain *domain, const struct module_event *event)
{
	AUTO_BUFFER struct buffer path = { 0 };

	buffer_add_utf16(&path, event->path);
	struct module *module = find_bundled(domain, buffer_text(&path));

	if (!module)
		module = find_path(domain, buffer_text(&path), NULL);
	if (module && can_be_loaded(module, event)) {
		raise_presence(domain, module, PRESENCE_LOADED);
		return module;
	}
	return add_module(domain, buffer_text(&path), NULL, PRESENCE_LOADED);
}

void modules_note_load(struct domain *domain, const struct module_event *event)
{
	struct binding *binding = modules_binding(domain, event->module_id);

	if (binding->module && binding->reported)
		binding->module->loads--;
	*binding = (struct binding){ .reported = true,
				     .dynamic = event->flags & MODULE_EVENT_DYNAMIC };
	struct module *module = binding->dynamic ? NULL : module_for_event(domain, event);

	if (!module)
		return;
	binding->module = module;
	module->loads++;
	module->public.native_use =
		event->flags & MODULE_EVENT_READY_TO_RUN ? NATIVE_USED : NATIVE_IGNORED;
	memcpy(module->pdb_id, event->pdb_id, GUID_SIZE);
	if (module->public.assembly && !is_what_was_loaded(module, module->public.assembly))
		module_reject(domain, module, "the file is not the one that the process loaded");
}

void modules_note_unload(struct domain *domain, uint64_t module_id)
{
	struct binding *binding = map_find_id(&domain->bindings, module_id);

	if (!binding)
		return;
	struct module *module = binding->module;

	/* The binding stays until the id is reused: other threads' last events may still come. */
	if (module && binding->reported)
		module->loads--;
	/* Any of those events may name a type of the core library. */
	if (module && module->loads == 0 && !is_named_as_core_library(module))
		module->presence = PRESENCE_UNLOADED;
	domain->modules_changed = true;
	binding->reported = false;
}

struct module *modules_named(const struct domain *domain, const char *name)
{
	const struct module_name *entry = map_find_text(&domain->module_names, name);

	return entry ? entry->modules : NULL;
}

bool modules_share_folder(const struct module *a, const struct module *b)
{
	size_t length = folder_length(a->public.path);

	return length == folder_length(b->public.path) &&
	       strncmp(a->public.path, b->public.path, length) == 0;
}

bool modules_have_namesakes(struct domain *domain, const struct module *module)
{
	return name_entry(domain, module->name)->modules->same_name;
}

bool modules_read_namesakes(struct domain *domain, const struct module *module)
{
	bool all_read = true;

	for (struct module *at = name_entry(domain, module->name)->modules; at;
	     at = at->same_name) {
		if (at != module && at->presence == PRESENCE_LOADED)
			all_read &= module_read(domain, at);
	}
	return all_read;
}

/* A load context takes its dependencies from its own folder, and else from the default context. */
static struct module *best_of_name(const struct module_name *name, const struct module *referrer)
{
	struct module *best = NULL;
	int best_rank = -1;

	for (struct module *at = name->modules; at; at = at->same_name) {
		bool present = at->presence >= PRESENCE_LISTED;
		int rank = 8 * present + 4 * (present && modules_share_folder(at, referrer)) +
			   (int)at->presence;

		if (at->presence == PRESENCE_PROBED && at->unusable)
			continue;
		if (rank > best_rank || (rank == best_rank && !present)) {
			best = at;
			best_rank = rank;
		}
	}
	return best;
}

static bool probe_folder(struct domain *domain, const char *folder, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s%s.dll", folder, name);
	struct module *module = modules_add_file(domain, path, PRESENCE_PROBED);

	return module && module_read(domain, module);
}

/* Code that never ran refers to assemblies that were never loaded. Its calls still need names. */
static void probe(struct domain *domain, const char *name, const struct module *referrer)
{
	const char *path = referrer->public.path;
	AUTO_FREE char *own_folder = xstrndup(path, folder_length(path));

	if (strpbrk(name, "/\\") || (*own_folder && probe_folder(domain, own_folder, name)))
		return;
	for (size_t i = 0; i < domain->folders.count; i++) {
		if (probe_folder(domain, domain->folders.items[i], name))
			return;
	}
}

struct module *modules_find_assembly(struct domain *domain, const char *name,
				     const struct module *referrer)
{
	AUTO_FREE char *key = lower_case(name, strnlen(name, NAME_MAX));

	if (map_count(&domain->module_names) >= BINDINGS_MAX &&
	    !map_find_text(&domain->module_names, key))
		return NULL;
	struct module_name *entry = name_entry(domain, key);

	if (!entry->modules && !entry->searched) {
		entry->searched = true;
		if (domain->hooks.find_files)
			domain->hooks.find_files(domain->hooks.context);
		if (!entry->modules)
			probe(domain, name, referrer);
	}
	entry->asked = true;
	struct module *module = best_of_name(entry, referrer);

	return module && module_read(domain, module) ? module : NULL;
}

struct likeness {
	size_t score;
	size_t index;
};

static int by_likeness(const void *left, const void *right)
{
	const struct likeness *a = left;
	const struct likeness *b = right;

	if (a->score != b->score)
		return a->score > b->score ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

/* Assemblies are mostly named after the namespaces in them. */
static size_t likeness_score(const struct module *module, const char *type_name)
{
	size_t common = 0;

	while (module->name[common] && module->name[common] == tolower((uint8_t)type_name[common]))
		common++;
	if (is_named_as_core_library(module) && common >= strlen("system."))
		return NAME_MAX;
	return 2 * common + (module->name[common] == '\0');
}

size_t modules_by_likeness(const struct domain *domain, const char *type_name, struct module ***ret)
{
	AUTO_FREE struct likeness *order = xcalloc(domain->module_count + 1, sizeof(*order));
	size_t count = 0;

	for (size_t i = 0; i < domain->module_count; i++) {
		const struct module *module = domain->modules[i];

		if (!module->unusable && module->presence >= PRESENCE_LISTED)
			order[count++] = (struct likeness){ likeness_score(module, type_name), i };
	}
	qsort(order, count, sizeof(*order), by_likeness);
	*ret = xcalloc(count + 1, sizeof(struct module *));
	for (size_t i = 0; i < count; i++)
		(*ret)[i] = domain->modules[order[i].index];
	return count;
}

void modules_trim(struct domain *domain)
{
	for (size_t i = 0; i < domain->module_count; i++) {
		struct module *module = domain->modules[i];

		if (module->public.assembly)
			assembly_file_unpin(domain->cache, TAKE(module->public.assembly));
		if (module->presence == PRESENCE_UNLOADED || module->unusable)
			assembly_file_release(domain->cache, TAKE(module->file));
	}
}

void modules_free(struct domain *domain)
{
	for (size_t i = 0; i < domain->module_count; i++) {
		struct module *module = domain->modules[i];

		assembly_file_release(domain->cache, module->file);
		free((char *)module->public.path);
		free(module->bundled.path);
		free(module->name);
		free(module);
	}
	free(domain->modules);
	free(domain->readings);
	map_free(&domain->module_names);
	map_free(&domain->bindings);
	text_list_free(&domain->folders);
}
