#include "collector/recorder/catalogue.h"

#define STEP_METHODS 50

void catalogue_add(struct catalogue *catalogue, struct code_module *module)
{
	if (module)
		ARRAY_APPEND(catalogue->modules, catalogue->count, catalogue->capacity, module);
}

bool catalogue_is_done(const struct catalogue *catalogue)
{
	return catalogue->current == catalogue->count;
}

static uint32_t method_count(const struct code_module *module)
{
	return metadata_rows(&module->assembly->metadata, TABLE_METHOD_DEF);
}

/* False if the module needs no work. */
static bool start_module(struct catalogue *catalogue, const struct module_row *row,
			 struct map *visited)
{
	uint32_t count = method_count(row->module);
	bool first_visit = false;

	map_ensure_id(visited, (uint64_t)row->id, 0, &first_visit);
	catalogue->started = true;
	catalogue->done = 0;
	catalogue->retrying = true;
	if (!(row->flags & MODULE_OWN))
		return false;
	if (count > CATALOGUE_MODULE_METHODS_MAX ||
	    catalogue->methods + count > CATALOGUE_METHODS_MAX)
		return first_visit;
	catalogue->methods += count;
	catalogue->retrying = row->flags & MODULE_CATALOGUED;
	return first_visit || !catalogue->retrying;
}

/* False once the module is done. */
static bool add_methods(struct catalogue *catalogue, struct method_rows *rows,
			struct module_row *row)
{
	for (int i = 0; i < STEP_METHODS; i++) {
		if (catalogue->done >= method_count(row->module)) {
			store_module_catalogued(rows->store, row->id);
			return false;
		}

		uint32_t token = token_make(TABLE_METHOD_DEF, ++catalogue->done);
		struct code_method *method = placer_method(rows->placer, row->module, token);
		if (method)
			method_rows_body(rows, method, true);
	}
	return true;
}

static bool work_on(struct catalogue *catalogue, struct method_rows *rows,
		    struct code_module *module, struct map *visited)
{
	if (!placer_read_module(rows->placer, module))
		return false;

	struct module_row *row = module_rows_get(rows->modules, module);
	if (!catalogue->started && !start_module(catalogue, row, visited))
		return false;
	if (catalogue->retrying)
		return module_rows_retry_file(rows->modules, row, ++catalogue->done);
	return add_methods(catalogue, rows, row);
}

void catalogue_step(struct catalogue *catalogue, struct method_rows *rows, struct map *visited)
{
	if (work_on(catalogue, rows, catalogue->modules[catalogue->current], visited))
		return;
	catalogue->current++;
	catalogue->started = false;
}

void catalogue_restart(struct catalogue *catalogue)
{
	catalogue->current = 0;
	catalogue->methods = 0;
	catalogue->started = false;
}

void catalogue_free(struct catalogue *catalogue)
{
	free(catalogue->modules);
	*catalogue = (struct catalogue){ 0 };
}
