#include "dotnet/assembly/authorship.h"

#include "dotnet/assembly/members.h"

static bool has_generated_code(const struct metadata *md, uint32_t token)
{
	return metadata_attribute(md, token, "System.CodeDom.Compiler", "GeneratedCodeAttribute",
				  NULL);
}

static bool has_compiler_generated(const struct metadata *md, uint32_t token)
{
	return metadata_attribute(md, token, "System.Runtime.CompilerServices",
				  "CompilerGeneratedAttribute", NULL);
}

bool metadata_is_by_generator(const struct metadata *md, uint32_t method)
{
	uint32_t type = metadata_declaring_type(md, method);

	for (unsigned depth = 0; type && depth < TYPE_NESTING_MAX; depth++) {
		if (has_generated_code(md, type))
			return true;
		type = metadata_type_label(md, type).enclosing;
	}
	return has_generated_code(md, method);
}

/* C# marks the class that holds top-level statements. */
bool metadata_is_by_compiler(const struct metadata *md, uint32_t method)
{
	uint32_t type = metadata_declaring_type(md, method);

	return has_compiler_generated(md, method) ||
	       (has_compiler_generated(md, type) && !metadata_type_is(md, type, "", "Program"));
}
