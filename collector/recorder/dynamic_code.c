#include "collector/recorder/dynamic_code.h"

#include "common/hash.h"
#include "common/text.h"
#include "common/utf.h"
#include "dotnet/assembly/paths.h"

/* The largest applications load under a thousand. */
#define FILES_MAX 2048
#define MODULES_MAX 16384
/* For each method and tier. A library's generic method has one for each async method of its user.
 */
#define INSTANTIATIONS_MAX 1024
#define RELOADS_MAX 16
#define COUNTED_METHODS_MAX 65536

enum load {
	LOAD_UNKNOWN, /* made in memory, or loaded before we attached */
	LOAD_FIRST,
	LOAD_REPEATED,
	LOAD_SURPLUS,
};

static uint64_t hash_text(const char *text)
{
	return hash_fast(text, strlen(text));
}

static enum load count_load(struct dynamic_code *code, const char *path)
{
	uint64_t name = hash_text(path_file_name(path));

	if (map_find_id(&code->files, name))
		return LOAD_REPEATED;
	if (map_count(&code->files) >= FILES_MAX)
		return path_is_in_shared_framework(path) ? LOAD_FIRST : LOAD_SURPLUS;
	map_ensure_id(&code->files, name, 0, NULL);
	return LOAD_FIRST;
}

void dynamic_code_see_load(struct dynamic_code *code, const struct module_event *event)
{
	AUTO_BUFFER struct buffer text = { 0 };

	dynamic_code_see_unload(code, event);
	buffer_add_utf16(&text, event->path);

	const char *path = buffer_text(&text);
	if (event->flags & MODULE_EVENT_DYNAMIC || path_file_name(path) == path)
		return;
	/* The oldest is the least likely to compile more. */
	if (map_count(&code->modules) >= MODULES_MAX)
		map_remove(&code->modules, map_first(&code->modules));

	enum load *load = map_ensure_id(&code->modules, event->module_id, sizeof(*load), NULL);
	*load = count_load(code, path);
}

void dynamic_code_see_unload(struct dynamic_code *code, const struct module_event *event)
{
	enum load *load = map_find_id(&code->modules, event->module_id);

	if (load)
		map_remove(&code->modules, load);
}

static enum load load_of(const struct dynamic_code *code, uint64_t module_id)
{
	const enum load *load = map_find_id(&code->modules, module_id);

	return load ? *load : LOAD_UNKNOWN;
}

bool dynamic_code_has_module(const struct dynamic_code *code, uint64_t module_id)
{
	enum load load = load_of(code, module_id);

	return load == LOAD_REPEATED || load == LOAD_SURPLUS;
}

static uint64_t key_of(const struct placed_compilation *compilation)
{
	const struct code_method *root = compilation->root;
	bool is_named = root->origin == METHOD_REPORTED;
	const uint64_t parts[] = {
		hash_text(is_named ? root->type_text : path_file_name(root->module->path)),
		is_named ? hash_text(root->name_text) : root->token,
		compilation->tier,
	};

	return hash_fast(parts, sizeof(parts));
}

static bool has_reached(const struct dynamic_code *code, uint64_t key, uint64_t most)
{
	const uint64_t *count = map_find_id(&code->repeats, key);

	return count ? *count >= most : map_count(&code->repeats) >= COUNTED_METHODS_MAX;
}

static void count_repeat(struct dynamic_code *code, uint64_t key)
{
	uint64_t *count = map_ensure_id(&code->repeats, key, sizeof(*count), NULL);

	++*count;
}

static bool is_repeated_beyond(struct dynamic_code *code,
			       const struct placed_compilation *compilation, uint64_t most)
{
	uint64_t key = key_of(compilation);

	if (has_reached(code, key, most))
		return true;
	count_repeat(code, key);
	return false;
}

uint64_t dynamic_code_generic_key(const struct placed_compilation *compilation)
{
	return compilation->instantiation && !compilation->is_stub ? key_of(compilation) : 0;
}

bool dynamic_code_is_surplus(const struct dynamic_code *code, uint64_t generic_key)
{
	return generic_key && has_reached(code, generic_key, INSTANTIATIONS_MAX);
}

void dynamic_code_count(struct dynamic_code *code, uint64_t generic_key)
{
	if (generic_key)
		count_repeat(code, generic_key);
}

bool dynamic_code_includes(struct dynamic_code *code, const struct placed_compilation *compilation)
{
	enum load load = load_of(code, compilation->module_id);
	const struct code_method *root = compilation->root;

	/* There is one for each of certain methods, so they end where those do. */
	if (compilation->is_stub)
		return false;
	if (load == LOAD_SURPLUS)
		return true;
	/* A file that cannot be read gives no definitions either, but its code has an end. */
	if (root->origin == METHOD_REPORTED &&
	    (load == LOAD_UNKNOWN || text_equal(root->type_text, DYNAMIC_TYPE)))
		return true;
	if (compilation->instantiation)
		return is_repeated_beyond(code, compilation, INSTANTIATIONS_MAX);
	return load == LOAD_REPEATED && is_repeated_beyond(code, compilation, RELOADS_MAX);
}

void dynamic_code_free(struct dynamic_code *code)
{
	map_free(&code->files);
	map_free(&code->modules);
	map_free(&code->repeats);
}
