/*
 * A .NET profiler that does nothing but forbid inlines. The interfaces are COM's, so an object is a
 * pointer to a table of functions. The numbers below are places in those tables.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum {
	QUERY_INTERFACE = 0,
	CREATE_INSTANCE = 3
};
enum {
	INITIALIZE = 3,
	JIT_INLINING = 28,
	GET_REJIT_PARAMETERS = 84,
	TABLE_SIZE = 128
};
enum {
	GET_FUNCTION_INFO = 15,
	SET_EVENT_MASK = 16,
	REQUEST_REJIT = 73
};
enum {
	SET_CODEGEN_FLAGS = 3
};

enum {
	MONITOR_JIT = 0x20,
	ENABLE_REJIT = 0x40000,
	DISABLE_INLINING = 0x200000
};
enum {
	CODEGEN_DISABLE_INLINING = 1
};

typedef void (*function)(void);

struct object {
	function *table;
};

#define CALL(object, place, ...) ((int (*)(void *, ...))(object)->table[place])(object, __VA_ARGS__)

static function factory_table[TABLE_SIZE];
static function profiler_table[TABLE_SIZE];
static struct object factory = { factory_table };
static struct object profiler = { profiler_table };
static struct object *runtime;
static uintptr_t vetoed;

static int succeed(void)
{
	return 0;
}

static int query_interface(void *self, const void *interface, void **result)
{
	*result = self;
	return 0;
}

static int create_instance(void *self, void *outer, const void *interface, void **result)
{
	*result = &profiler;
	return 0;
}

static int initialize(void *self, struct object *info)
{
	runtime = info;
	return CALL(runtime, SET_EVENT_MASK,
		    getenv("PROFILER_FORBIDS_ALL") ? DISABLE_INLINING : MONITOR_JIT | ENABLE_REJIT);
}

static int allow_inline(void *self, uintptr_t caller, uintptr_t callee, int *allowed)
{
	*allowed = callee != vetoed;
	return 0;
}

static int set_up_rejit(void *self, uintptr_t module, uint32_t token, struct object *control)
{
	return CALL(control, SET_CODEGEN_FLAGS, CODEGEN_DISABLE_INLINING);
}

int DllGetClassObject(const void *class, const void *interface, void **result)
{
	for (int i = 0; i < TABLE_SIZE; i++)
		factory_table[i] = profiler_table[i] = (function)succeed;
	factory_table[QUERY_INTERFACE] = profiler_table[QUERY_INTERFACE] =
		(function)query_interface;
	factory_table[CREATE_INSTANCE] = (function)create_instance;
	profiler_table[INITIALIZE] = (function)initialize;
	profiler_table[JIT_INLINING] = (function)allow_inline;
	profiler_table[GET_REJIT_PARAMETERS] = (function)set_up_rejit;
	*result = &factory;
	return 0;
}

static void *request_rejit(void *method)
{
	uintptr_t class;
	uintptr_t module;
	uint32_t token;

	if (CALL(runtime, GET_FUNCTION_INFO, method, &class, &module, &token) != 0 ||
	    CALL(runtime, REQUEST_REJIT, 1, &module, &token) != 0)
		abort();
	return NULL;
}

/* The program calls these two. The runtime takes no request from a managed thread. */
void rejit(void *method)
{
	pthread_t thread;

	pthread_create(&thread, NULL, request_rejit, method);
	pthread_join(thread, NULL);
}

void veto(uintptr_t method)
{
	vetoed = method;
}
