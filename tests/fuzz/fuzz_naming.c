/* The input is a METHOD argument, then on further lines a type, a name, a signature, a part
 * and a compiled name. */
#include "analysis/naming/naming.h"
#include "common/memory.h"

#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *next_line(char **rest, const char *if_absent)
{
	return *rest ? strsep(rest, "\n") : if_absent;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	char *rest = text;
	struct named_method method = { "Shop", .file = "/src/Cart.cs", .line = 3, .end_line = 9 };
	struct error error;

	if (method_pattern_parse(next_line(&rest, ""), &pattern, &error) < 0)
		return 0;
	method.type = next_line(&rest, "Shop.Cart<T>");
	method.name = next_line(&rest, "Total");
	method.signature = next_line(&rest, "<U>(ref T, List<int?>[], (U, byte*))~int");
	method.part = next_line(&rest, ".lambda1(Item).MoveNext()");
	method.compiled = next_line(&rest, "Shop.Cart`1.total@12.Invoke");
	if (method_pattern_rank(pattern, &method) < 0 ||
	    method_pattern_rank_name(pattern, method.type) < 0)
		abort();
	return 0;
}
