/*
 * One input is a type or a signature as events spell them, such as N.Outer+In`1[System.Int32[]] or
 * "instance void  (class N.List`1<!0>&,fnptr void(int32),pMT: 0x7f00)".
 */
#include "common/utf.h"
#include "dotnet/names/method_name.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_name(const char *text)
{
	if (!*text || !utf8_is_valid(span_of_text(text)))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup(size > 0 ? (const char *)data : "", size);
	AUTO_FREE char *signature = xasprintf("void  (%s", text);
	AUTO_ARENA struct arena arena = { 0 };
	struct method_name name;

	method_name_of_event(text, text, signature, &arena, &name);
	require_name(name.type);
	require_name(name.name);
	require_name(name.signature);
	require_name(method_name_event_arguments(text, &arena) ?: "none");
	return 0;
}
