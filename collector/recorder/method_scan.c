#include "collector/recorder/method_scan.h"

#define STEP_METHODS 50

void method_scan_add(struct method_scan *scan, struct code_module *module)
{
	if (module)
		ARRAY_APPEND(scan->modules, scan->count, scan->capacity, module);
}

bool method_scan_is_done(const struct method_scan *scan)
{
	return scan->current == scan->count;
}

static uint32_t method_count(const struct code_module *module)
{
	return metadata_rows(&module->assembly->metadata, TABLE_METHOD_DEF);
}

/* False if the module needs no work. */
static bool start_module(struct method_scan *scan, const struct module_row *row,
			 struct map *visited)
{
	uint32_t count = method_count(row->module);
	bool first_visit = false;

	map_ensure_id(visited, (uint64_t)row->id, 0, &first_visit);
	scan->started = true;
	scan->done = 0;
	scan->retrying = true;
	if (!(row->flags & MODULE_OWN))
		return false;
	if (!scan->is_unlimited &&
	    (count > SCAN_MODULE_METHODS_MAX || scan->methods + count > SCAN_METHODS_MAX))
		return first_visit;
	scan->methods += count;
	scan->retrying = row->flags & MODULE_SCANNED;
	return first_visit || !scan->retrying;
}

static void add_method(struct method_scan *scan, struct method_rows *rows,
		       struct code_method *method)
{
	method_rows_fetch(rows, method, true);
	rows->is_writing = true;
	method_rows_body(rows, method, true);
	rows->is_writing = false;
	scan->il_size += placer_method_facts(rows->placer, method).il_size;
}

/* False once the module is done. */
static bool add_methods(struct method_scan *scan, struct method_rows *rows, struct module_row *row)
{
	for (int i = 0; i < STEP_METHODS && scan->started; i++) {
		if (scan->done >= method_count(row->module)) {
			store_module_scanned(rows->store,
					     module_rows_get(rows->modules, row->module)->id);
			return false;
		}
		if (!scan->is_unlimited && scan->il_size > SCAN_IL_MAX)
			return false;

		uint32_t token = token_make(TABLE_METHOD_DEF, ++scan->done);
		struct code_method *method = placer_method(rows->placer, row->module, token);
		if (method)
			add_method(scan, rows, method);
	}
	return true;
}

static bool work_on(struct method_scan *scan, struct method_rows *rows, struct code_module *module,
		    struct map *visited)
{
	if (!placer_read_module(rows->placer, module))
		return false;

	struct module_row *row = module_rows_get(rows->modules, module);
	if (!scan->started && !start_module(scan, row, visited))
		return false;
	if (scan->retrying)
		return module_rows_retry_file(rows->modules, row, ++scan->done);
	return add_methods(scan, rows, row);
}

void method_scan_step(struct method_scan *scan, struct method_rows *rows, struct map *visited)
{
	uint32_t restarts = scan->restarts;
	bool has_more = work_on(scan, rows, scan->modules[scan->current], visited);

	if (scan->restarts != restarts) {
		method_scan_restart(scan);
	} else if (!has_more) {
		scan->current++;
		scan->started = false;
	}
}

void method_scan_restart(struct method_scan *scan)
{
	scan->current = 0;
	scan->methods = 0;
	scan->il_size = 0;
	scan->restarts++;
	scan->started = false;
}

void method_scan_free(struct method_scan *scan)
{
	free(scan->modules);
	*scan = (struct method_scan){ 0 };
}
